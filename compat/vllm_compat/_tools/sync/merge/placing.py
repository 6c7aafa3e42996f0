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
    yield from _branched(rows)
    yield from _guarded(rows)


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


def _branched(rows: list[Row]) -> Iterator[Row]:
    """A line that the project edited, and that vLLM repeats in a new branch without the edit."""
    for old in rows:
        if not (old.base and old.new and old.is_changed_by(Side.OWN)) or old.is_agreed:
            continue
        for row, line in _added(rows, Side.NEW):
            if _are_alternatives(old.new, line) and likeness(old.base, line) >= _MOVED:
                yield from (old, row)


def _are_alternatives(one: Line, other: Line) -> bool:
    """Whether they stand in two clauses of one statement."""
    return one.parent is not other.parent and _opening(one.parent) is _opening(other.parent)


def _opening(header: Line | None) -> Line | None:
    return _opening(header.parent) if header and header.is_clause else header


def _guarded(rows: list[Row]) -> Iterator[Row]:
    """vLLM's change to a line that the project runs only on some versions, perhaps older ones."""
    of_vllm = {line.key for row in rows for line in (row.base, row.new) if line}
    guards = {
        row.own
        for row in rows
        if row.own and row.own.key not in of_vllm and _tests_a_version(row.own, row.base)
    }
    is_guarded = False
    for row in rows:
        if row.own:
            is_guarded = not guards.isdisjoint(row.own.headers)
        if is_guarded and row.is_changed_by(Side.NEW) and not row.is_agreed:
            yield row


def _tests_a_version(line: Line, base: Line | None) -> bool:
    words = line.words - base.words if base else line.words
    return line.first_word in ("if", "elif") and any("version" in e.lower() for e in words)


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
