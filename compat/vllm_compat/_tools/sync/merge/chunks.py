"""Three sequences, cut where an element is on all three sides."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass
class Chunk(Generic[T]):
    """What each side has between two elements that all have."""

    own: Sequence[T]
    base: Sequence[T]
    new: Sequence[T]
    # The element that follows, on each side in that order. The last chunk has none.
    common: tuple[T, T, T] | None


def chunks(
    own: Sequence[T],
    base: Sequence[T],
    new: Sequence[T],
    to_own: Mapping[T, T],
    to_new: Mapping[T, T],
) -> Iterator[Chunk[T]]:
    """The mappings give the counterparts of the base's elements, and keep their order."""
    at_own = at_base = at_new = 0
    for number, each in enumerate(base):
        if each in to_own and each in to_new:
            end_own, end_new = own.index(to_own[each], at_own), new.index(to_new[each], at_new)
            common = to_own[each], each, to_new[each]
            yield Chunk(own[at_own:end_own], base[at_base:number], new[at_new:end_new], common)
            at_own, at_base, at_new = end_own + 1, number + 1, end_new + 1
    yield Chunk(own[at_own:], base[at_base:], new[at_new:], None)
