"""A call's arguments by the parameters that they are meant for, and the call that a fix makes."""

import ast
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..ask.occasion import Occasion
from ..ask.orders import is_order_sure, order_meant
from ..calls.callees import Callee
from ..model.spans import Edit
from ..model.terms import UNREAD, Term
from ..model.uses import Argument, CallUse
from . import syntax
from .listings import arguments_of


@dataclass(frozen=True)
class Passed:
    name: str
    node: ast.expr | ast.keyword
    literal: Term
    """UNREAD unless its value is spelt out there."""
    is_keyword: bool
    is_dropped: bool = False

    @property
    def value(self) -> ast.expr:
        return self.node.value if isinstance(self.node, ast.keyword) else self.node

    @property
    def is_changed(self) -> bool:
        written = self.node.arg if isinstance(self.node, ast.keyword) else None
        return self.is_dropped or (self.is_keyword and written != self.name)


class Added(NamedTuple):
    name: str
    text: str
    literal: Term = UNREAD


@dataclass(frozen=True)
class NewCall:
    """The call as written, at first, and then with each change that a fix makes."""

    written: CallUse
    node: ast.Call
    passed: tuple[Passed, ...]
    added: tuple[Added, ...] = ()
    caution: str = ""

    @property
    def keywords(self) -> list[Passed]:
        return [each for each in self.passed if each.is_keyword and not each.is_dropped]

    def changing(self, old: Passed, new: Passed) -> "NewCall":
        return replace(self, passed=tuple(new if each is old else each for each in self.passed))

    def adding(self, name: str, text: str) -> "NewCall":
        return replace(self, added=(*self.added, Added(name, text)))

    def as_keywords_from(self, place: int) -> "NewCall":
        later = [replace(each, is_keyword=True) for each in self.passed[place:]]
        return replace(self, passed=(*self.passed[:place], *later))

    def use(self) -> CallUse:
        """What the checker would read."""
        span = self.written.place.span
        arguments = [
            Argument(each.name if each.is_keyword else None, each.literal, each.name, span)
            for each in self.passed
            if not each.is_dropped
        ]
        arguments += [Argument(each.name, each.literal, each.name, span) for each in self.added]
        return self.written._replace(arguments=tuple(arguments))

    def in_short(self) -> str:
        """The arguments that change, with `...` for each run of the others."""
        parts = []
        for each in self.passed:
            if each.is_changed and not each.is_dropped:
                parts.append(f"{each.name}={syntax.in_short(each.value)}")
            elif not each.is_dropped and parts[-1:] != ["..."]:
                parts.append("...")
        parts += [f"{each.name}={each.text}" for each in self.added]
        dropped = ", ".join(each.name for each in self.passed if each.is_dropped)
        return f"({', '.join(parts)})" + (f"  # without {dropped}" if dropped else "")

    def edits(self, occasion: Occasion) -> list[Edit] | None:
        changed = [each for each in self.passed if each.is_changed]
        if not changed and not self.added:
            return []
        document = occasion.document
        listing = arguments_of(document, self.node)
        if listing is None or not syntax.can_be_extended(document, self.node):
            return None
        order: list[ast.expr | ast.keyword] = [*self.node.args, *self.node.keywords]
        edits, dropped = [], []
        for each in changed:
            place = order.index(each.node)
            start = listing.slots[place].start
            if each.is_dropped:
                dropped.append(place)
            elif isinstance(each.node, ast.keyword):
                edits.append(Edit(start, start + len(each.node.arg or ""), each.name))
            elif isinstance(each.node, ast.NamedExpr):
                return None
            else:
                edits.append(Edit(start, start, f"{each.name}="))
        texts = [f"{each.name}={each.text}" for each in self.added]
        if texts and dropped:
            slot = listing.slots[dropped.pop(0)]
            edits.append(Edit(slot.start, slot.end, ", ".join(texts)))
        elif texts:
            edits.append(listing.inserting(len(order), texts))
        return edits + listing.without(dropped)


def read_call(occasion: Occasion, call: CallUse, callees: list[Callee]) -> NewCall | None:
    """With a keyword for each argument whose position differs between these callees."""
    node = occasion.document.enclosing(call.place.span, ast.Call)
    named = [each for each in node.keywords if each.arg] if node else []
    if node is None or isinstance(node.func, ast.Subscript):
        return None
    is_starred = any(isinstance(each, ast.Starred) for each in node.args)
    is_as_read = len(named) == len(call.keywords) and len(node.args) == len(call.positional)
    if is_starred or not is_as_read:
        return None  # as for `partial`, or keywords that come from a table

    meant = order_meant(occasion.project, call) if node.args else None
    if node.args and meant is None:
        return None
    names = meant.positional if meant else ()
    passed = [
        Passed(name, each, _literal(each, argument.value), False)
        for name, each, argument in zip(names, node.args, call.positional, strict=False)
    ]
    for each in named:
        name = each.arg or ""
        passed.append(Passed(name, each, _literal(each.value, call.keywords[name].value), True))

    new = NewCall(call, node, tuple(passed))
    for place, name in enumerate(names[: len(node.args)]):
        if not all(_takes_at(callee, place, name) for callee in callees):
            return replace(new.as_keywords_from(place), caution=_doubt(occasion, new, place))
    return new


def _takes_at(callee: Callee, place: int, name: str) -> bool:
    local = callee.adaptation.spell(name) if callee.adaptation else name
    return callee.signature.positional[place : place + 1] == (local,)


def _doubt(occasion: Occasion, call: NewCall, place: int) -> str:
    moved = call.passed[place : len(call.node.args)]
    if all(syntax.in_short(each.value).rpartition(".")[2] == each.name for each in moved):
        return ""
    if is_order_sure(occasion.project, call.written):
        return ""
    return "The call fits several orders of parameters, so the one that it means is a guess."


def _literal(node: ast.expr, term: Term) -> Term:
    """A variable's value may be another on a later round of a loop."""
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError):
        return UNREAD
    return UNREAD if isinstance(value, dict) and value else term
