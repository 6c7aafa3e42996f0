"""A call of one of the backend's own functions, while its result is being worked out."""

from __future__ import annotations

from typing import NamedTuple

from ...index.model.symbols import Symbol
from ..model.terms import UNREAD, Call, Const, Parameter, Table, Term

_DEEPEST = 6


class Frame(NamedTuple):
    function: Symbol
    call: Call
    caller: Frame | None
    """In which the call's arguments are evaluated."""
    depth: int

    def argument(self, parameter: Parameter) -> Term:
        arguments, keywords = self.call.arguments, self.call.keywords
        if parameter.position is not None and parameter.position < len(arguments):
            return arguments[parameter.position]
        if not isinstance(keywords, Table):
            return UNREAD
        return dict(keywords.pairs()).get(Const(parameter.name), parameter.default)


def enter(function: Symbol, call: Call, caller: Frame | None) -> Frame | None:
    """Past a depth, as in a recursion, the arguments are forgotten."""
    depth = caller.depth + 1 if caller else 1
    return Frame(function, call, caller, depth) if depth <= _DEEPEST else None


def actual(term: Term, frame: Frame | None) -> Term:
    """What was passed for a parameter, or else the term itself."""
    while isinstance(term, Parameter) and frame and frame.function == term.function:
        term, frame = frame.argument(term), frame.caller
    return term
