"""Changes that lie apart and yet can't both hold: to a moved line, or to a variable."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from .aligning import likeness
from .lines import Line, parsed
from .nesting import Nesting
from .rows import Row, Side

# An added line that is this like a removed one may be that line, moved.
_MOVED = 0.75


class Names(NamedTuple):
    """Variables, and attributes of `self`."""

    read: frozenset[str] = frozenset()
    bound: frozenset[str] = frozenset()


@lru_cache(maxsize=4096)
def names_in(code: str | None) -> Names:
    if code is None:
        return Names()
    read: set[str] = set()
    bound: set[str] = set()
    private: set[str] = set()
    for node in ast.walk(parsed(code).tree):
        match node:
            case ast.Name(id=name) | ast.Attribute(value=ast.Name(id="self"), attr=name):
                name = name if isinstance(node, ast.Name) else f"self.{name}"
                (bound if isinstance(node.ctx, ast.Store) else read).add(name)
            case ast.AugAssign(target=ast.Name() | ast.Attribute() as target):
                read.add(ast.unparse(target))
            case ast.comprehension(target=target):
                private.update(each.id for each in ast.walk(target) if isinstance(each, ast.Name))
            case ast.Lambda(args=arguments):
                private.update(e.arg for e in ast.walk(arguments) if isinstance(e, ast.arg))
            case ast.alias():
                bound.add(node.asname or node.name.partition(".")[0])
            case ast.arg(arg=name) | ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                bound.add(name)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                bound.add(name)
    private.add("_")
    return Names(frozenset(read - private), frozenset(bound - private))


def _names(line: Line | None) -> Names:
    return names_in(line.code if line else None)


def hazards(rows: list[Row], nesting: Nesting) -> list[Row]:
    """The rows of one function that a person must look at."""
    found: list[Row] = []
    for side in Side:
        found += _moved(rows, side)
        found += _unbound(rows, nesting, side)
    return found + list(_doubled(rows)) + list(_bound_by_both(rows))


def _added(rows: list[Row], side: Side) -> Iterator[tuple[Row, Line]]:
    for row in rows:
        line = row.line(side)
        if line and row.is_added_by(side) and line.words.total() > 1:
            yield row, line


def _moved(rows: list[Row], side: Side) -> Iterator[Row]:
    """Where this side put a line that the other removed or edited."""
    for old in rows:
        if not old.base or old.line(side):
            continue
        kept = old.line(side.other)
        if kept and kept.key == old.base.key:
            continue
        for row, line in _added(rows, side):
            if likeness(old.base, line) >= _MOVED:
                yield row


def _doubled(rows: list[Row]) -> Iterator[Row]:
    """A statement that both sides added, at different places, would run twice."""
    by_new = {line.key: row for row, line in _added(rows, Side.NEW) if not line.syntax.is_header}
    for row, line in _added(rows, Side.OWN):
        if line.key in by_new and not any(
            each.key(Side.NEW) == line.key for each in rows if each.own and each.new
        ):
            yield from (row, by_new[line.key])


def _unbound(rows: list[Row], nesting: Nesting, side: Side) -> Iterator[Row]:
    """A name that this side began to read, and whose binding the other side changed."""
    for at, row in enumerate(rows):
        line = row.line(side)
        if line is None or row.is_contested:
            continue
        began = _names(line).read - _names(row.base).read - _names(row.line(side.other)).read
        for name in began & names_in(row.code(side)).read:
            before = [each for each in rows[:at] if name in _names(each.line(side)).bound]
            after = [each for each in rows[:at] if name in names_in(each.code(side)).bound]
            if before and not after:
                yield from (row, *before)
            elif not before and not name.startswith("self."):
                yield from _captured(rows, row, name, side)
            elif _was_sure(line, before, side) and not _is_sure(row, after, nesting, side):
                yield row


def _captured(rows: list[Row], reader: Row, name: str, side: Side) -> list[Row]:
    """A global that the other side made a local."""
    if any(name in _names(each.line(side)).bound for each in rows):
        return []
    binders = [each for each in rows if name in names_in(each.code(side)).bound]
    return [reader, *binders] if binders else []


def _was_sure(reader: Line, binders: list[Row], side: Side) -> bool:
    """Whether a binding lay on every way to the reader, on its own side."""
    blocks = set()
    line: Line | None = reader
    while line:
        if not line.is_clause:
            blocks.add(line.parent)
        line = line.parent
    lines = [each.line(side) for each in binders]
    return any(line and (line in blocks or line.parent in blocks) for line in lines)


def _is_sure(reader: Row, binders: list[Row], nesting: Nesting, side: Side) -> bool:
    blocks = set()
    row = reader
    while row is not nesting.top:
        is_clause, row = row.is_clause(side), nesting.parent(row, side)
        if not is_clause:
            blocks.add(row)
    return any(each in blocks or nesting.parent(each, side) in blocks for each in binders)


def _bound_by_both(rows: list[Row]) -> Iterator[Row]:
    """A name that both sides began to use, or whose new value the other side now overwrites."""
    in_base = {name for row in rows for name in _names(row.base).bound}
    in_both = {name for row in rows for name in _names(row.own).bound & _names(row.new).bound}
    latest: dict[str, tuple[Row, Side | None]] = {}
    for row in rows:
        names = names_in(row.code(Side.OWN) or row.code(Side.NEW))
        for name in names.bound:
            sides = [side for side in Side if name in _names(row.line(side)).bound]
            is_new = len(sides) == 1 and name not in _names(row.base).bound
            side = sides[0] if is_new else None
            earlier, by = latest.get(name, (row, None))
            builds_on = name in names.read and (name in in_base or name in in_both)
            if side and by is side.other and not builds_on:
                yield from (earlier, row)
            latest[name] = row, side
