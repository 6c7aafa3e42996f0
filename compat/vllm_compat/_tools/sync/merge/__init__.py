"""The three-way merge of one definition, by its syntax.

Each side is read as logical lines (`lines`), which are paired with the base's (`aligning`) and
woven into rows (`members`, `rows`). A line that both sides changed is merged part by part
(`expressions`). Whatever is uncertain becomes a conflict (`placing`, `variables`,
`nesting`, `widening`), and `writing` gives the text.
"""

from __future__ import annotations

import ast
from collections.abc import Collection
from typing import NamedTuple

from .lines import read_lines
from .members import scopes
from .nesting import Nesting
from .placing import place_hazards
from .rows import Row, Side
from .variables import variable_hazards
from .widening import widen
from .writing import Stretch, stretches

__all__ = ["Labels", "Merged", "logical_lines", "merge"]


class Labels(NamedTuple):
    """What follows the first and the last marker of a conflict."""

    own: str
    new: str


class Merged(NamedTuple):
    text: str
    conflicts: int


def logical_lines(text: str) -> list[range]:
    """The positions of the lines of each statement or header, apart from docstrings."""
    return [line.span for line in read_lines(text)]


def merge(own: str, base: str, new: str, labels: Labels, doubted: Collection[int] = ()) -> Merged:
    """Bring the change from `base` to `new` into `own`, at its indentation.

    Each is the source of one function or class. Raises `SyntaxError` if one doesn't parse.
    `doubted` are to be conflicts too. They count the `logical_lines` of the result without them,
    with vLLM's side of each conflict.
    """
    newline = "\r\n" if 0 < own.count("\n") == own.count("\r\n") else "\n"
    own_text = _ended(own.replace(newline, "\n"))
    base, new = (_ended(each.replace("\r\n", "\n")) for each in (base, new))
    for text in (own_text, base, new):
        _parse(text)
    merged = _merged(own_text, base, new, doubted)
    if not doubted and not _is_clean(merged) and _has_change(own_text, base, new):
        return Merged(own, 0)
    lines = []
    conflicts = 0
    for each in merged:
        if each.for_own == each.for_new:
            lines += each.for_own
        else:
            conflicts += 1
            lines += [f"<<<<<<< {labels.own}", *each.for_own, "=" * 7]
            lines += [*each.for_new, f">>>>>>> {labels.new}"]
    ending = newline if own.endswith("\n") or conflicts else ""
    return Merged(newline.join(lines) + ending, conflicts)


def _merged(own: str, base: str, new: str, doubted: Collection[int] = ()) -> list[Stretch]:
    functions = list(scopes(read_lines(own), read_lines(base), read_lines(new)))
    nesting = Nesting([row for rows in functions for row in rows])
    doubtful: list[Row] = []
    for rows in functions:
        doubtful += [*place_hazards(rows, nesting), *variable_hazards(rows, nesting)]
    for row in doubtful:
        row.contest()
    widen(functions, nesting)
    found = _if_as_meant(nesting)
    if found and doubted:
        shown = [row for row in nesting.rows if row.shown(Side.NEW)]
        for position in doubted:
            if shown[position].is_changed_by(Side.NEW):
                shown[position].contest()
        widen(functions, nesting)
        found = _if_as_meant(nesting)
    return found or _whole_conflict(own, new)


def _if_as_meant(nesting: Nesting) -> list[Stretch] | None:
    found = stretches(nesting)
    return found if all(_is_as_meant(found, nesting, side) for side in Side) else None


def _has_change(own: str, base: str, new: str) -> bool:
    """Whether undoing vLLM's change in the copy, and making it again, gives the copy."""
    undone = _merged(own, new, base)
    if not _is_clean(undone):
        return False
    redone = _merged(_text(undone, Side.OWN), base, new)
    return _is_clean(redone) and _outline(_text(redone, Side.OWN)) == _outline(own)


def _is_clean(found: list[Stretch]) -> bool:
    return all(each.for_own == each.for_new for each in found)


def _text(found: list[Stretch], side: Side) -> str:
    runs = [each.for_own if side is Side.OWN else each.for_new for each in found]
    return "".join(f"{line}\n" for lines in runs for line in lines)


def _outline(text: str) -> list[tuple[str, int]]:
    return [(line.key, line.depth) for line in read_lines(text)]


def _whole_conflict(own: str, new: str) -> list[Stretch]:
    """All of the project's definition against all of vLLM's."""
    rows = [Row(own=line, is_contested=True) for line in read_lines(own)]
    rows += [Row(new=line, is_contested=True) for line in read_lines(new)]
    return stretches(Nesting(rows))


def _is_as_meant(found: list[Stretch], nesting: Nesting, side: Side) -> bool:
    """Whether the text parses, and has each row's syntax at each row's depth."""
    text = _text(found, side)
    try:
        _parse(text)
    except SyntaxError:
        return False
    meant = [(row.key(side), depth) for row, depth in nesting.depths(side).items() if depth >= 0]
    return _outline(text) == meant


def _ended(text: str) -> str:
    return text if text.endswith("\n") else text + "\n"


def _parse(text: str) -> None:
    first = next(line for line in text.split("\n") if line.strip()[:1] not in ("", "#"))
    ast.parse(f"if 1:\n{text}" if first[0].isspace() else text)
