"""Edit what stands between commas: arguments, parameters and imported names."""

import ast
import io
import re
import tokenize
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ...index.extract.functions import parameter_texts
from ..ask.document import Document, Function, line_starts
from ..model.spans import Edit

_BEFORE_A_PARENTHESIS = re.compile(r"(?:#.*|[^(#])*\(")
_DEPTHS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


class _Token(NamedTuple):
    operator: str
    """Empty for any other token, such as the text of an f-string."""
    start: int
    end: int


class Slot(NamedTuple):
    start: int
    end: int
    after_comma: int | None


class Listing(NamedTuple):
    document: Document
    start: int
    slots: list[Slot]

    @property
    def is_in_parentheses(self) -> bool:
        return self.document.text[self.start - 1] == "("

    def comment_of(self, place: int) -> str:
        """The one beside an item that has a line to itself."""
        slot = self.slots[place]
        rest = self.document.rest_of_line(slot.after_comma or slot.end)
        is_alone = self.document.indentation(slot.start) is not None
        return rest if is_alone and rest.lstrip().startswith("#") else ""

    def without_lines(self, places: Collection[int]) -> list[Edit]:
        """For items that take their comments with them."""
        document, slots = self.document, [self.slots[place] for place in places]
        return [
            Edit(document.line_start(e.start), document.next_line_start(e.end), "") for e in slots
        ]

    def without(self, places: Collection[int]) -> list[Edit]:
        """Comments stay where they are."""
        text, slots = self.document.text, self.slots
        kept = [place for place in range(len(slots)) if place not in places]
        edits = []
        if kept and kept[-1] < len(slots) - 1 and not self._has_own_lines(slots[-1]):
            start, end = slots[kept[-1]].end, slots[-1].end
            if "#" not in text[start:end]:
                edits.append(Edit(start, end, ""))
                places = [place for place in places if place < kept[-1]]
        for place in sorted(places):
            edit = self._removal(slots[place])
            start = max(edit.start, edits[-1].end) if place - 1 in places else edit.start
            edits.append(edit._replace(start=start))
        return edits

    def inserting(self, place: int, items: Sequence[str]) -> Edit:
        """Before the item at this place, or after the last."""
        if not self.slots:
            return Edit(self.start, self.start, ", ".join(items))
        neighbour = self.slots[min(place, len(self.slots) - 1)]
        indentation = self.document.indentation(neighbour.start)
        separator = ", " if indentation is None else f",\n{indentation}"
        if place < len(self.slots):
            return Edit(neighbour.start, neighbour.start, separator.join([*items, ""]))
        if indentation is not None and neighbour.after_comma is not None:
            rest = self.document.rest_of_line(neighbour.after_comma)
            if rest.lstrip()[:1] in ("", "#"):
                end = neighbour.after_comma + len(rest)
                return Edit(end, end, "".join(f"\n{indentation}{item}," for item in items))
        return Edit(neighbour.end, neighbour.end, separator.join(["", *items]))

    def _has_own_lines(self, slot: Slot) -> bool:
        rest = self.document.rest_of_line(slot.after_comma or slot.end)
        is_alone = self.document.indentation(slot.start) is not None and not rest.strip()
        return is_alone and self.is_in_parentheses

    def _removal(self, slot: Slot) -> Edit:
        document, end = self.document, slot.after_comma or slot.end
        if self._has_own_lines(slot):
            return Edit(document.line_start(slot.start), document.next_line_start(end), "")
        rest = document.rest_of_line(end)
        if rest.strip() or document.indentation(slot.start) is not None:
            return Edit(slot.start, end + len(rest) - len(rest.lstrip()), "")
        before = document.text[document.line_start(slot.start) : slot.start]
        return Edit(slot.start - len(before) + len(before.rstrip()), end, "")


def arguments_of(document: Document, call: ast.Call) -> Listing | None:
    """In the order in which they are written."""
    if any(document.end(each) == document.end(call) for each in call.args):
        return None  # a generator that shares the call's parentheses
    start = _after_parenthesis(document, document.end(call.func))
    return _listing(document, start, document.end(call), len(call.args) + len(call.keywords))


def parameters_of(document: Document, function: Function) -> Listing | None:
    """In the order of the index's `params`."""
    start = _after_parenthesis(document, document.start(function))
    count = len(parameter_texts(function.args))
    return _listing(document, start, document.start(function.body[0]), count)


def names_of(document: Document, statement: ast.Import | ast.ImportFrom) -> Listing:
    slots = []
    for alias in statement.names:
        end = document.end(alias)
        comma = re.compile(r"(?:\s|\\|#.*)*,").match(document.text, end, document.end(statement))
        slots.append(Slot(document.start(alias), end, comma.end() if comma else None))
    opening = document.text.find("(", document.start(statement), slots[0].start)
    return Listing(document, opening + 1 if opening >= 0 else slots[0].start, slots)


def _after_parenthesis(document: Document, offset: int) -> int:
    found = _BEFORE_A_PARENTHESIS.match(document.text, offset)
    return found.end() if found else offset


def _listing(document: Document, start: int, limit: int, count: int) -> Listing | None:
    """None if the commas aren't all between items, as when a lambda has several parameters."""
    slots, depth, origin = [], 0, start - 1
    first = last = None
    for token in _tokens(document.text[origin:limit]):
        depth += _DEPTHS.get(token.operator, 0)
        if depth == 0 or (depth == 1 and token.operator == ","):
            if first is not None and last is not None:
                slots.append(Slot(first, last, origin + token.end if depth else None))
            first = last = None
            if depth == 0:
                break
        elif token.start:
            first = origin + token.start if first is None else first
            last = origin + token.end
    return Listing(document, start, slots) if len(slots) == count else None


def _tokens(text: str) -> Iterator[_Token]:
    """Without comments and blanks."""
    starts = line_starts(text)
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type != tokenize.COMMENT and token.string.strip():
            start, end = (starts[line - 1] + column for line, column in (token.start, token.end))
            yield _Token(token.string if token.type == tokenize.OP else "", start, end)
