"""Write the rows as text, with git's markers around each conflict."""

from __future__ import annotations

import itertools
from typing import NamedTuple

from . import comments
from .lines import Line
from .nesting import Nesting
from .rows import Row, Side
from .tokens import comments_in, shifted


class Stretch(NamedTuple):
    """Lines of text as they are with conflicts settled for each side. Equal where there is none."""

    for_own: list[str]
    for_new: list[str]


def stretches(nesting: Nesting) -> list[Stretch]:
    for_own, for_new = _Writer(nesting, Side.OWN), _Writer(nesting, Side.NEW)
    written = [(row, Stretch(for_own.lines(row), for_new.lines(row))) for row in nesting.rows]
    # A row without text mustn't cut a conflict in two.
    written = [(row, each) for row, each in written if each.for_own or each.for_new]
    found = []
    for differs, run in itertools.groupby(written, _differs):
        texts = [each for _, each in run]
        own = [line for each in texts for line in each.for_own]
        new = [line for each in texts for line in each.for_new]
        found += _narrowed(own, new) if differs else [Stretch(own, own)]
    return found


def _differs(written: tuple[Row, Stretch]) -> bool:
    row, _ = written
    return row.is_contested or row.is_disputed


def _narrowed(own: list[str], new: list[str]) -> list[Stretch]:
    start = end = 0
    shorter = min(len(own), len(new))
    while start < shorter and own[start] == new[start]:
        start += 1
    while start + end < shorter and own[-1 - end] == new[-1 - end]:
        end += 1
    before, after = own[:start], own[len(own) - end :]
    middle = Stretch(own[start : len(own) - end], new[start : len(new) - end])
    return [Stretch(before, before), middle, Stretch(after, after)]


class _Writer:
    """Writes the rows in their order, with conflicts settled for one side."""

    def __init__(self, nesting: Nesting, side: Side) -> None:
        self._nesting, self._side = nesting, side
        own = [row.own for row in nesting.rows if row.own]
        # The indentation that each of the project's headers adds for its block.
        self._steps = {
            line.parent: line.indent[len(line.parent.indent) :]
            for line in [*own, *(each.docstring for each in own)]
            if line and line.parent and not line.is_clause
        }
        self._step = next(iter(self._steps.values()), "    ")
        self._top = own[0].indent
        self._indents: dict[Row, str] = {}
        self._follows_change = False

    def lines(self, row: Row) -> list[str]:
        line, code = row.shown(self._side), row.code(self._side)
        if line is None or code is None:
            self._follows_change |= row.own is not None
            return [] if row.is_contested else self._orphans(row)
        indent = self._indents[row] = self._indent(row)
        above = comments.moved(line.above, line, indent)
        below = comments.moved(line.below, line, indent)
        trailing, docstring = line.trailing, line.docstring
        if row.own and row.base and row.new and not row.is_contested:
            own, base, new = row.own, row.base, row.new
            above = self._above(above, base.above, comments.moved(new.above, new, indent))
            below = comments.merged_block(below, base.below, comments.moved(new.below, new, indent))
            trailing = comments.merged_trailing(own.trailing, base.trailing, new.trailing)
            docstring = comments.merged_docstring(own, base, new)
            if code != own.code:
                above += [
                    indent + each for each in _displaced(own, base, new, code, trailing, above)
                ]
        self._follows_change = row.own is None
        text = [*above, *(indent + shifted(code, line.indent, indent) + trailing).split("\n")]
        inner = indent + self._step_of(row)
        if row.own and row.own.docstring and docstring is not row.own.docstring:
            text += _own_comments(row.own.docstring, row.base and row.base.docstring, inner)
        if docstring:
            text += comments.moved(docstring.above, docstring, inner)
            text += (inner + docstring.code + docstring.trailing).split("\n")
            text += comments.moved(docstring.below, docstring, inner)
        return text + below

    def _above(self, own: list[str], base: list[str], new: list[str]) -> list[str]:
        if self._follows_change and [e.strip() for e in own] == [e.strip() for e in base]:
            # vLLM's blank lines go with what it added or removed.
            return new
        return comments.merged_block(own, base, new)

    def _step_of(self, row: Row) -> str:
        return self._steps.get(row.own, self._step) if row.own else self._step

    def _indent(self, row: Row) -> str:
        parent = self._nesting.parent(row, self._side)
        if parent not in self._indents:
            return self._top
        return self._indents[parent] + ("" if row.is_clause(self._side) else self._step_of(parent))

    def _orphans(self, row: Row) -> list[str]:
        """The project's comments on a line that vLLM removed."""
        return _own_comments(row.own, row.base, row.own.indent) if row.own else []


def _own_comments(own: Line, base: Line | None, indent: str) -> list[str]:
    known = comments.all_comments(base) if base else []
    return [indent + each for each in comments.added(comments.all_comments(own), known)]


def _displaced(
    own: Line, base: Line, new: Line, code: str, trailing: str, above: list[str]
) -> list[str]:
    """The comments that either side added inside a line, and that its merged code lacks."""
    known = [*comments.all_comments(base), *comments_in(code), trailing, *above]
    return comments.added([*comments_in(own.code), *comments_in(new.code)], known)
