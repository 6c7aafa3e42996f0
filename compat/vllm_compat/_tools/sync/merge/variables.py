"""Changes that lie apart and yet can't both hold, because they share a variable."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from .lines import Line, parsed
from .nesting import Nesting
from .rows import Row, Side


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
            case ast.ClassDef(name=name):
                bound.add(name)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                bound.add(name)
    private.add("_")
    return Names(frozenset(read - private), frozenset(bound - private))


def _names(line: Line | None) -> Names:
    return names_in(line.code if line else None)


def variable_hazards(rows: list[Row], nesting: Nesting) -> Iterator[Row]:
    """The rows of one function that a person must look at."""
    for side in Side:
        yield from _unbound(rows, nesting, side)
    yield from _bound_by_both(rows)
    yield from _unread(rows)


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
            elif before and _is_renamed(before[-1], name, side):
                yield from (row, before[-1])
            elif not before and not name.startswith("self."):
                yield from _captured(rows, row, name, side)
            elif _was_sure(line, before, side) and not _is_sure(row, after, nesting, side):
                yield row


def lost_bindings(rows: list[Row], nesting: Nesting, side: Side) -> Iterator[Row]:
    """The rows to contest so that no name is unbound, if conflicts are settled for this side."""
    settled = _binders(rows, lambda row: names_in(row.code(side)))
    written = {each: _binders(rows, partial(_names_on, each)) for each in Side}
    for at, row in enumerate(rows):
        for name in names_in(row.code(side)).read:
            source = side if name in _names_on(side, row).read else side.other
            had = [e for e in written[source][name] if _reaches(name, rows[e], row, source)]
            # A loop or an inner function may read what a later line binds.
            end = at if any(each < at for each in had) else len(rows)
            kept = [rows[each] for each in settled[name] if each < end]
            kept = [each for each in kept if _reaches(name, each, row, side)]
            lost = [rows[each] for each in had if each < end and rows[each] not in kept]
            if not lost or _is_sure(row, kept, nesting, side):
                continue
            is_local_to_both = all(written[each][name] for each in Side)
            is_unbound = is_local_to_both and not kept and not name.startswith("self.")
            if is_unbound or any(each.is_disputed for each in (row, *lost)):
                yield from lost if source is side else [row]


def _reaches(name: str, binder: Row, reader: Row, side: Side) -> bool:
    """False for a parameter or a local of an inner function that doesn't hold the reader."""
    line, use = (each.line(side) or each.line(side.other) for each in (binder, reader))
    if line is None or use is None or name.startswith("self."):
        return True
    around = [*line.headers] if line.defined_name == name else [line, *line.headers]
    functions = [each.defined_name for each in around if each.first_word == "def"]
    return len(functions) < 2 or functions[0] in [e.defined_name for e in (use, *use.headers)]


def _names_on(side: Side, row: Row) -> Names:
    return _names(row.line(side))


def _binders(rows: list[Row], names: Callable[[Row], Names]) -> dict[str, list[int]]:
    """The positions of the rows that bind each name."""
    found = defaultdict(list)
    for at, row in enumerate(rows):
        for name in names(row).bound:
            found[name].append(at)
    return found


def _is_renamed(binder: Row, name: str, side: Side) -> bool:
    """Whether the line now binds another name, so that this one keeps an older value."""
    bound = names_in(binder.code(side)).bound
    return name not in bound and bool(bound - _names(binder.line(side)).bound)


def _unread(rows: list[Row]) -> Iterator[Row]:
    """A variable that the project sets in its own way, and that vLLM's lines no longer read."""
    for at, row in enumerate(rows):
        if not row.own or row.own.key in [each.key for each in (row.base, row.new) if each]:
            continue
        for name in _names(row.own).bound:
            if name.startswith("self.") or row.own.defined_name:
                continue
            later = list(_until_bound_anew(rows[at + 1 :], name, row.own.depth))
            readers = [e for e in later if name in _names(e.own).read & _names(e.base).read]
            if readers and not any(name in _names(each.new).read for each in later):
                yield from (row, *readers)


def _until_bound_anew(rows: list[Row], name: str, depth: int) -> Iterator[Row]:
    for row in rows:
        names = _names(row.own)
        if row.own and row.own.depth <= depth and name in names.bound - names.read:
            return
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
    for binder in binders:
        block = nesting.parent(binder, side)
        while block not in blocks and block.first_word(side) == "with":
            block = nesting.parent(block, side)
        if binder in blocks or block in blocks:
            return True
    return False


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
