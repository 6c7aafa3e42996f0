"""The merged definition as rows: a logical line, with its version on each side."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass, field

from .aligning import Pairs, agree, align, part_additions, same_lines
from .chunks import Chunk, chunks
from .expressions import Codes, merged_code
from .lines import CLAUSES, Line, parsed


class Side(enum.Enum):
    OWN = enum.auto()
    NEW = enum.auto()

    @property
    def other(self) -> Side:
        return Side.NEW if self is Side.OWN else Side.OWN


@dataclass(eq=False)
class Row:
    own: Line | None = None
    base: Line | None = None
    new: Line | None = None
    # For a line that all three sides have.
    codes: Codes | None = None
    # Whether the row stands between markers, with each side's line as that side has it.
    is_contested: bool = False
    # The rows that are contested together.
    group: list[Row] = field(default_factory=list, repr=False)

    def line(self, side: Side) -> Line | None:
        return self.own if side is Side.OWN else self.new

    def shown(self, side: Side) -> Line | None:
        """The line that gives the row its layout, if conflicts are settled for this side."""
        if self.is_contested:
            return self.line(side)
        if self.base and not (self.own and self.new):
            return None
        return self.own or self.new

    def code(self, side: Side) -> str | None:
        line = self.shown(side)
        if line is None or self.is_contested or self.codes is None:
            return line.code if line else None
        return self.codes.for_own if side is Side.OWN else self.codes.for_new

    def key(self, side: Side) -> str | None:
        code = self.code(side)
        return None if code is None else parsed(code).root.key

    def first_word(self, side: Side) -> str:
        code = self.code(side)
        return parsed(code).first_word if code else ""

    def is_clause(self, side: Side) -> bool:
        return self.first_word(side) in CLAUSES

    def is_added_by(self, side: Side) -> bool:
        return not self.base and not self.line(side.other)

    def is_changed_by(self, side: Side) -> bool:
        return _key(self.line(side)) != _key(self.base)

    @property
    def is_agreed(self) -> bool:
        return _key(self.own) == _key(self.new)

    @property
    def is_disputed(self) -> bool:
        """Whether it matters to the row which side is kept."""
        return self.key(Side.OWN) != self.key(Side.NEW)

    def contest(self) -> None:
        for row in [self, *self.group]:
            row.is_contested = True


def _key(line: Line | None) -> str | None:
    return line.key if line else None


def woven(own: Sequence[Line], base: Sequence[Line], new: Sequence[Line]) -> list[Row]:
    to_own, to_new = align(base, own), align(base, new)
    agree(base, own, to_own, to_new)
    agree(base, new, to_new, to_own)
    part_additions(to_own, new, to_new)
    part_additions(to_new, own, to_own)
    rows = []
    for chunk in chunks(own, base, new, to_own, to_new):
        rows += _rows_of(chunk, to_own, to_new)
        if chunk.common:
            rows.append(Row(*chunk.common, merged_code(*chunk.common)))
    return rows


def _rows_of(chunk: Chunk[Line], to_own: Pairs, to_new: Pairs) -> list[Row]:
    from_own = {to_own[old]: old for old in chunk.base if old in to_own}
    from_new = {to_new[old]: old for old in chunk.base if old in to_new}
    by_own = [line for line in chunk.own if line not in from_own]
    by_new = [line for line in chunk.new if line not in from_new]
    shared = same_lines(by_own, by_new)
    rows = [Row(base=old) for old in chunk.base if old not in to_own and old not in to_new]
    waiting = [Row(base=from_new.get(line), new=line) for line in chunk.new]
    for line in chunk.own:
        if line in shared:
            count = [row.new for row in waiting].index(shared[line])
            rows += [*waiting[:count], Row(own=line, new=shared[line])]
            waiting = waiting[count + 1 :]
        else:
            rows.append(Row(own=line, base=from_own.get(line)))
    rows += waiting
    if not shared and by_own and by_new and _level(by_new[0]) > _level(by_own[0]):
        rows.sort(key=lambda row: row.new is None)
    group = [row for row in rows if not (row.own and row.new)]
    is_certain = _is_certain(rows)
    for row in group:
        row.group, row.is_contested = group, not is_certain
    return rows


def _level(line: Line) -> float:
    """A clause continues a statement, so it comes before whatever follows that."""
    return line.depth + 0.5 * line.is_clause


def _is_certain(rows: list[Row]) -> bool:
    for row in rows:
        kept = row.own or row.new
        if row.base and kept and kept.key != row.base.key:
            # One side edited what the other removed.
            return False
        if row.base and row.own and row.own.documentation not in (None, row.base.documentation):
            return False
    by_own = [row.own for row in rows if row.own and row.is_added_by(Side.OWN)]
    by_new = [row.new for row in rows if row.new and row.is_added_by(Side.NEW)]
    shares = any(row.own and row.new for row in rows)
    removed_by_both = any(not row.own and not row.new for row in rows)
    removed_by_own = any(row.base and row.new for row in rows)
    removed_by_new = any(row.base and row.own for row in rows)
    if by_new and (shares or removed_by_both):
        return False
    if by_own and (removed_by_new or (removed_by_both and not shares)):
        return False
    if by_own and by_new:
        # Both added something. The order is certain if one ends a block, and the other follows it.
        inner, outer = sorted((by_own, by_new), key=lambda lines: -_level(lines[0]))
        return not removed_by_own and min(map(_level, inner)) > _level(outer[0])
    if by_new and removed_by_own:
        # An addition in the midst of what the project removed may belong to that.
        lines = [row for row in rows if row.new]
        return not (lines[0].base and lines[-1].base)
    return True
