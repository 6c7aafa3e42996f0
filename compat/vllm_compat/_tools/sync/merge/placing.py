"""Changes that lie apart and yet can't both hold, because of where a line would run."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from .aligning import likeness
from .comments import added, all_comments
from .lines import Line
from .nesting import Nesting
from .rows import Row, Side

# An added line that is this like a removed one may be that line, moved.
_MOVED = 0.75
_JUMPS = ("break", "continue")
_ENDS = (*_JUMPS, "raise", "return")
_LOOPS = ("for", "while")


def place_hazards(rows: list[Row], nesting: Nesting) -> Iterator[Row]:
    """The rows of one function that a person must look at."""
    for side in Side:
        yield from _moved(rows, side)
        yield from _unreachable(rows, nesting, side)
        yield from _diverted(rows, nesting, side)
    yield from _doubled(rows)


def _added(rows: list[Row], side: Side) -> Iterator[tuple[Row, Line]]:
    for row in rows:
        line = row.line(side)
        if line and row.is_added_by(side) and line.words.total() > 1:
            yield row, line


def _moved(rows: list[Row], side: Side) -> Iterator[Row]:
    """Both places of a line that this side moved, if the other touched it or added next to it."""
    for old in rows:
        if not old.base or old.line(side):
            continue
        kept = old.line(side.other)
        is_edited = not kept or kept.key != old.base.key
        is_touched = any(each.is_added_by(side.other) for each in old.group) or bool(
            old.own and added(all_comments(old.own), all_comments(old.base))
        )
        for row, line in _added(rows, side):
            if (is_edited or is_touched) and likeness(old.base, line) >= _MOVED:
                yield from (old, row)


def _doubled(rows: list[Row]) -> Iterator[Row]:
    """A statement that both sides added, at different places, would run twice."""
    common = {row.new.key for row in rows if row.own and row.new}
    by_new = {line.key: row for row, line in _added(rows, Side.NEW) if not line.syntax.is_header}
    for row, line in _added(rows, Side.OWN):
        if line.key in by_new and line.key not in common:
            yield from (row, by_new[line.key])


def _unreachable(rows: list[Row], nesting: Nesting, side: Side) -> Iterator[Row]:
    """A line that this side added, after which the other side now leaves the block."""
    for before, row in itertools.pairwise(each for each in rows if each.shown(side)):
        if not row.is_added_by(side) or before.first_word(side) not in _ENDS:
            continue
        line = before.line(side)
        is_new_end = line is None or line.first_word not in _ENDS
        if is_new_end and nesting.parent(before, side) is nesting.parent(row, side):
            yield from (before, row)


def _diverted(rows: list[Row], nesting: Nesting, side: Side) -> Iterator[Row]:
    """A `break` or `continue` that this side added, and that would get another loop."""
    for row in rows:
        line = row.line(side)
        if not line or not row.is_added_by(side) or not any(line.words[e] for e in _JUMPS):
            continue
        meant: Line | None = line
        while meant and meant.first_word not in _LOOPS:
            meant = meant.parent
        loop = row
        while loop is not nesting.top and loop.first_word(side) not in _LOOPS:
            loop = nesting.parent(loop, side)
        if loop is nesting.top:
            yield row
        elif loop.line(side) is not meant:
            yield from (row, loop)
