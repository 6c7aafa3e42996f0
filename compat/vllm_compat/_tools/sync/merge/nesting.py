"""Which block each row belongs to. A conflict grows until both of its sides are well nested."""

from __future__ import annotations

from collections.abc import Iterator

from .lines import Line
from .rows import Row, Side

# The clauses that may follow each header.
_CONTINUES = {
    "elif": ("if", "elif"),
    "else": ("if", "elif", "for", "while", "except"),
    "except": ("try", "except"),
    "finally": ("try", "except", "else"),
}


class Nesting:
    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self._rows = {line: row for row in rows for line in (row.own, row.base, row.new) if line}
        # Stands for the block around the definition.
        self.top = Row()

    def parent(self, row: Row, side: Side) -> Row:
        """The row's header, if conflicts are settled for this side."""
        if row.is_contested:
            return self._parent_of(row.line(side))
        if row.own and row.new:
            return self._parent_of(row.new if self._is_moved(row, Side.NEW) else row.own)
        line = row.own or row.new
        if not row.base:
            # An addition goes wherever the other side took the lines on both sides of it.
            targets = {self._destination(e, row) for e in self._neighbours(row)}
            if len(targets) == 1 and all(self._neighbours(row)):
                return targets.pop()
        return self._parent_of(line)

    def settle(self) -> None:
        for row in self.rows:
            if self._is_doubtful(row):
                row.contest()
        while faulty := next(self._faults(), None):
            if not self._grow(faulty):
                return

    def depths(self, side: Side) -> dict[Row, int]:
        depths = {self.top: -1}
        for row in self.rows:
            if row.shown(side):
                depths[row] = depths.get(self.parent(row, side), -1) + (not row.is_clause(side))
        return depths

    def _parent_of(self, line: Line | None) -> Row:
        return self._rows[line.parent] if line and line.parent else self.top

    def _is_moved(self, row: Row, side: Side) -> bool:
        """Whether the side has the line of the base in another block."""
        line = row.line(side)
        return bool(row.base and line) and self._parent_of(line) is not self._parent_of(row.base)

    def _neighbours(self, row: Row) -> list[Row | None]:
        """The nearest lines of the base before and after an added one, in its block."""
        line = row.own or row.new
        if line is None or line.is_clause:
            return [None, None]
        before, after = line.previous, line.following
        while before and not self._rows[before].base:
            before = before.previous
        while after and not self._rows[after].base:
            after = after.following
        return [self._rows[each] if each else None for each in (before, after)]

    def _destination(self, neighbour: Row | None, added: Row) -> Row:
        """The block in which the side that didn't add the row has its neighbour."""
        other = Side.NEW if added.own else Side.OWN
        if neighbour and self._is_moved(neighbour, other) and self._differ(neighbour):
            return self._parent_of(neighbour.line(other))
        return self._parent_of(added.own or added.new)

    def _differ(self, row: Row) -> bool:
        return self._parent_of(row.own) is not self._parent_of(row.new)

    def _is_doubtful(self, row: Row) -> bool:
        if row.own and row.new:
            if not self._differ(row):
                return False
            return not row.base or all(self._is_moved(row, side) for side in Side)
        if row.base:
            return False
        # At the edge of what the other side wrapped, an addition may belong inside or outside.
        parent = self.parent(row, Side.OWN)
        beside = [each for each in self._neighbours(row) if each and each.own and each.new]
        return any(self._destination(each, row) is not parent for each in beside)

    def _faults(self) -> Iterator[Row]:
        for side in Side:
            yield from self._misplaced(side)
        for_own, for_new = self.depths(Side.OWN), self.depths(Side.NEW)
        for row in self.rows:
            if not row.is_contested and for_own.get(row) != for_new.get(row):
                yield row

    def _misplaced(self, side: Side) -> Iterator[Row]:
        """The rows that can't stand where they do, and the headers that lack a body."""
        latest: list[tuple[Row, Line]] = []
        for row in self.rows:
            line = row.shown(side)
            if line is None:
                continue
            parent = self.parent(row, side)
            open_rows = [self.top, *(each for each, _ in latest)]
            if parent not in open_rows:
                yield row
                return
            count = open_rows.index(parent)
            if row.is_clause(side):
                if parent.first_word(side) not in _CONTINUES[row.first_word(side)]:
                    yield row
                count -= 1
            elif count and not latest[count - 1][1].syntax.is_header:
                yield row
            closed = latest[count + 1 if row.is_clause(side) else count :]
            yield from (each for each, header in closed if _awaits_clause(header))
            if count < len(latest) and _lacks_body(latest[-1][1]):
                yield latest[-1][0]
            latest[max(count, 0) :] = [(row, line)]
        yield from (each for each, header in latest if _awaits_clause(header))
        if latest and _lacks_body(latest[-1][1]):
            yield latest[-1][0]

    def _grow(self, row: Row) -> bool:
        """Contest the nearest rows that may mend a fault at this one, if any are left."""
        lines = [line for line in (row.own, row.new) if line]
        parents = [self._parent_of(line) for line in lines]
        children = [e for e in self.rows if row in (self._parent_of(e.own), self._parent_of(e.new))]
        at = self.rows.index(row)
        nearest = [self.rows[e] for e in sorted(range(len(self.rows)), key=lambda e: abs(e - at))]
        one_sided = [e for e in [row, *parents, *children] if bool(e.own) != bool(e.new)]
        for each in [*one_sided, row, *nearest]:
            if not each.is_contested:
                each.contest()
                return True
        return False


def _awaits_clause(line: Line) -> bool:
    return line.first_word == "try"


def _lacks_body(line: Line) -> bool:
    return line.syntax.is_header and not line.docstring
