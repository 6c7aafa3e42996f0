"""How a command speaks while it works. `cli/` decides what that looks like."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol, TypeVar

Item = TypeVar("Item")
Tell = Callable[[str], None]
"""Takes a sentence that is no part of the result."""


class Progress(Protocol):
    def __call__(
        self, items: Iterable[Item], total: int, label: str, unit: str = "files"
    ) -> Iterable[Item]: ...


def silently(items: Iterable[Item], total: int, label: str, unit: str = "files") -> Iterable[Item]:
    return items


class Feedback(NamedTuple):
    progress: Progress
    tell: Tell
