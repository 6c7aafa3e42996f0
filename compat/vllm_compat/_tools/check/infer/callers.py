"""What the backend passes to its own functions."""

from typing import NamedTuple

from ...index.symbols import Symbol
from ..terms import UNREAD, Parameter, Term
from ..uses import CallUse, Site
from .backend import Backend
from .memo import once
from .types import Types
from .values import Method, Ref, Value

_MOST_CALLS = 12  # a function with more is a general helper, about which its callers say little


class Passed(NamedTuple):
    value: Term
    """The parameter's default if the call leaves it out, and UNREAD if there is no telling."""
    site: Site


class _Call(NamedTuple):
    use: CallUse
    num_skipped: int
    """One for the `self` in `Class.method(self, ...)`."""


class Callers:
    """Nothing here depends on a release. Code outside the backend may call a function too."""

    def __init__(self, backend: Backend, types: Types) -> None:
        self._backend, self._types = backend, types

    @once
    def passed(self, parameter: Parameter) -> list[Passed]:
        calls = self._calls(parameter.function)
        return [Passed(_argument(parameter, call), call.use.place.site) for call in calls]

    @once
    def _calls(self, function: Symbol) -> list[_Call]:
        owner, _, name = function.name.rpartition(".")
        spellings = [owner, name] if name == "__init__" else [name]
        found: list[_Call] = []
        for spelling in spellings:
            for callee, uses in self._backend.calls_named(spelling.partition("@")[0]):
                for value in self._types.possible(callee):
                    if value and self._runs(value) == function:
                        found += (_Call(use, int(self._is_unbound(value))) for use in uses)
                        break
        return found if len(found) <= _MOST_CALLS else []

    def _runs(self, callee: Value) -> Symbol | None:
        if (
            not isinstance(callee, Ref | Method)
            or callee.symbol.module not in self._backend.modules
        ):
            return None
        if self._backend.definition(callee.symbol):
            return callee.symbol.child("__init__")
        return callee.symbol

    def _is_unbound(self, callee: Value) -> bool:
        if not isinstance(callee, Method) or not isinstance(callee.receiver, Ref):
            return False
        return {"staticmethod", "classmethod"}.isdisjoint(
            self._types.api.facts.decorators(callee.symbol)
        )


def _argument(parameter: Parameter, call: _Call) -> Term:
    use = call.use
    if parameter.name in use.keywords:
        return use.keywords[parameter.name].value
    positional = use.positional[call.num_skipped :]
    if parameter.position is not None and parameter.position < len(positional):
        return positional[parameter.position].value
    return UNREAD if use.is_partial else parameter.default
