"""What must join a conflict, so that the function holds together whichever side is kept."""

from __future__ import annotations

from collections.abc import Iterator

from .aligning import are_alike
from .nesting import Nesting
from .rows import Row, Side
from .variables import lost_bindings


def widen(functions: list[list[Row]], nesting: Nesting) -> None:
    """It ends, since with every row contested each side is its own text again."""
    nesting.settle()
    while joining := [e for rows in functions for e in _due(rows, nesting) if not e.is_contested]:
        for row in joining:
            row.contest()
        nesting.settle()


def _due(rows: list[Row], nesting: Nesting) -> Iterator[Row]:
    for side in Side:
        yield from lost_bindings(rows, nesting, side)
        for run in _runs(rows, side):
            if any(row.is_disputed for row in run) and not all(_is_edit(e, side) for e in run):
                yield from (row for row in run if not row.is_disputed and not row.is_agreed)


def _runs(rows: list[Row], side: Side) -> Iterator[list[Row]]:
    """The lines that this side changed in one stretch."""
    run: list[Row] = []
    for row in rows:
        if row.is_changed_by(side):
            run.append(row)
        elif row.base and not row.is_contested:
            yield run
            run = []
    yield run


def _is_edit(row: Row, side: Side) -> bool:
    """Whether the line was edited in place, which makes it no part of its neighbour."""
    line = row.line(side)
    return bool(row.base and line and are_alike(row.base, line))
