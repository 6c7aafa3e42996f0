"""A merge's text while it is completed: its syntax in spite of conflicts, and further conflicts."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ..check.ask.document import Document, Located, line_starts
from ..check.model.spans import Edit
from .definitions import Definition, definitions_in, split_lines
from .merge import logical_lines

OWN_LABEL = "yours"
_CONFLICT = re.compile(r"^(<{7} .*\n(?:.*\n)*?={7}\n)((?:.*\n)*?)(>{7} .*)$", re.MULTILINE)


class Doubt(NamedTuple):
    """Merged lines that may not mean here what they mean in vLLM. They become a conflict."""

    reason: str
    nodes: Sequence[Located]


class _Hunk(NamedTuple):
    """Positions of lines."""

    own: range
    merged: range


def conflict(own: str, new: str, label: str) -> str:
    return f"<<<<<<< {OWN_LABEL}\n{own}=======\n{new}>>>>>>> {label}\n"


def count_conflicts(text: str) -> int:
    return len(_CONFLICT.findall(text))


class Draft:
    def __init__(self, own: str, text: str) -> None:
        """`document` has the text with vLLM's side of each conflict, below one more line."""
        self.text, self._own, self._lines = text, split_lines(own), split_lines(text)
        self._starts = line_starts(text)
        taken = _CONFLICT.sub(lambda it: _blank(it[1]) + it[2] + _blank(it[3]), text)
        self._logical_lines = logical_lines(taken.removesuffix("\n") + "\n")
        self._heading = "if True:\n" if own[0] in " \t" else "pass\n"
        self.document = Document((self._heading + taken).encode())
        self.definition: Definition = definitions_in(self.document)[0]

    def offset(self, within_the_document: int) -> int:
        return within_the_document - len(self._heading)

    def is_new(self, node: Located) -> bool:
        """Whether the merge has written its first line."""
        return any(self._position(node) in each.merged for each in self._hunks)

    def is_disputed(self, name: str) -> bool:
        """Whether the project's side of a conflict has it, which `document` lacks."""
        return any(name in re.findall(r"\w+", each[1]) for each in _CONFLICT.finditer(self.text))

    def doubted_lines(self, doubts: Iterable[Doubt]) -> set[int]:
        """As `merge` counts them."""
        return {self._logical_lines.index(span) for span in self._reasons(doubts)}

    def conflicts_for(self, doubts: Iterable[Doubt], label: str) -> list[Edit]:
        """Each reason on the last marker of its line's conflict.

        A line that has none is the project's own, and then stands on both sides of a new one.
        """
        by_marker: dict[int, dict[str, None]] = defaultdict(dict)
        edits = []
        for span, reasons in self._reasons(doubts).items():
            if met := [e for e in self._conflicts if e.start < span.stop and span.start < e.stop]:
                by_marker[met[0][-1]].update(reasons)
                continue
            start, end = self._starts[span.start], self._starts[span.stop]
            edits.append(
                Edit(start, start, f"<<<<<<< {OWN_LABEL}\n{self.text[start:end]}=======\n")
            )
            edits.append(Edit(end, end, f">>>>>>> {label}: {' '.join(reasons)}\n"))
        for marker, reasons in by_marker.items():
            end = self._starts[marker + 1] - 1
            edits.append(Edit(end, end, f": {' '.join(reasons)}"))
        return edits

    def place_above(self, statement: Located) -> int | None:
        """An offset above its comments, and in no conflict. None if there is no such place."""
        lines = split_lines(self.document.text)[1:]
        first = last = self._position(statement)
        while lines[first - 1].strip()[:1] in ("", "#"):
            first -= 1
        for position in range(first, last + 1):
            is_inside = any(each.start < position < each.stop for each in self._conflicts)
            if self._lines[position].strip() and not is_inside:
                return self._starts[position]
        return None

    def _reasons(self, doubts: Iterable[Doubt]) -> dict[range, dict[str, None]]:
        """By logical line, in their order."""
        found: dict[range, dict[str, None]] = {span: {} for span in self._logical_lines}
        for reason, nodes in doubts:
            for node in [each for each in nodes if self.is_new(each)] or nodes[:1]:
                span = next(each for each in found if self._position(node) < each.stop)
                found[span][reason] = None
        return {span: reasons for span, reasons in found.items() if reasons}

    def _position(self, node: Located) -> int:
        return node.lineno - 2

    @cached_property
    def _conflicts(self) -> list[range]:
        """The positions of the lines of each, with its markers."""
        found = []
        for each in _CONFLICT.finditer(self.text):
            first = self.text.count("\n", 0, each.start())
            found.append(range(first, first + each[0].count("\n") + 1))
        return found

    @cached_property
    def _hunks(self) -> list[_Hunk]:
        return list(_hunks(self._own, self._lines))


def line_edits(start: int, saved: str, new: str) -> Iterator[Edit]:
    """From the text at an offset to a new one. A line that stays keeps its bytes."""
    old_lines, new_lines = split_lines(saved), split_lines(new)
    starts = line_starts(saved)
    for hunk in _hunks([each.rstrip("\r\n") + "\n" for each in old_lines], new_lines):
        text = "".join(new_lines[position] for position in hunk.merged)
        if hunk.own.start == len(old_lines) and not saved.endswith("\n"):
            text = f"\n{text}"
        yield Edit(start + starts[hunk.own.start], start + starts[hunk.own.stop], text)


def in_order(edits: Iterable[Edit]) -> list[Edit]:
    """Those that start at one offset become one, with their texts in the given order."""
    joined: dict[int, Edit] = {}
    for each in edits:
        earlier = joined.get(each.start, each._replace(new_text=""))
        end = max(earlier.end, each.end)
        joined[each.start] = Edit(each.start, end, earlier.new_text + each.new_text)
    return list(joined.values())


def _hunks(own: list[str], merged: list[str]) -> Iterator[_Hunk]:
    matcher = difflib.SequenceMatcher(None, own, merged, autojunk=False)
    for kind, own_start, own_end, start, end in matcher.get_opcodes():
        if kind != "equal":
            yield _Hunk(range(own_start, own_end), range(start, end))


def _blank(text: str) -> str:
    """As long as it was, so that offsets and lines stay."""
    return re.sub(r"[^\n]", " ", text)
