"""What is passed to the backend's own functions."""

from __future__ import annotations

from typing import NamedTuple

from ...index.model.signatures import parameter_name, signature
from ...index.model.symbols import Symbol, is_vllm
from ..model.memo import once
from ..model.terms import UNREAD, Const, Parameter, Term
from ..model.uses import CallUse, Site
from .backend import Backend
from .lookup import TypeLookup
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
    """Code outside the backend may call a function too."""

    def __init__(self, backend: Backend, types: TypeLookup) -> None:
        self._backend, self._types = backend, types

    @once
    def passed(self, parameter: Parameter) -> list[Passed]:
        calls = self._calls(parameter.function)
        return [Passed(_argument(parameter, call), call.use.place.site) for call in calls]

    def is_given_by_vllm(self, parameter: Parameter) -> bool | None:
        """Whether an override's parameter that defaults to None gets a value, on this release."""
        if parameter.default is not Const(None) or "." not in parameter.function.name:
            return None
        reader = self._types.reader
        if not reader.where(lambda: self._vllms_parameter(parameter)):
            return None  # it is the backend's own addition
        text = self._vllms_parameter(parameter)
        if text is None or " = " in text or "None" in text:
            return None
        return bool(text)

    def _vllms_parameter(self, parameter: Parameter) -> str | None:
        """As it is written in the overridden method. Empty if that has no such parameter."""
        api, (owner, _, name) = self._types.api, parameter.function.name.rpartition(".")
        bases = api.names.mro(Symbol(parameter.function.module, owner))
        methods = (base.child(name) for base in bases if is_vllm(base.module))
        params = next(filter(None, map(api.facts.params, methods)), None)
        if params is None:
            return None
        taken = signature(params, skip_first=True)
        wanted = parameter.name
        if wanted not in taken.names and parameter.position is not None:
            wanted = "".join(taken.positional[parameter.position : parameter.position + 1])
        if not wanted and (taken.takes_args or taken.takes_kwargs):
            return None
        return next((text for text in params if parameter_name(text) == wanted), "")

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
