"""While a test runs, a record of how to take back each change that the library makes to vLLM."""

import contextlib
from collections.abc import Callable, Iterator

_open: list[contextlib.ExitStack] = []


def on_undo(undo: Callable[[], object]) -> None:
    if _open:
        _open[-1].callback(undo)


@contextlib.contextmanager
def undoing() -> Iterator[None]:
    with contextlib.ExitStack() as journal:
        _open.append(journal)
        try:
            yield
        finally:
            _open.remove(journal)
