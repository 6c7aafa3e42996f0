"""Fit a patch that was written for another release's parameters to the installed function.

A wrap has the shape of an override: `original` stands where `self` does, and calling it is the
call to `super()`. So a relay serves it, with an `original` that is the relay's other end.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType
from typing import Any

from .._bridges.bridge import Bridge, Dropped
from .._bridges.parameters import bridge_for, bridge_of
from .._bridges.relay.dispatch import Relay
from .._bridges.relay.sites import Site, calls_of_first
from .._core.errors import UnsupportedError, UsageError
from .._core.signatures import Parameters, signature_of
from .layer import Layer

Function = Callable[..., Any]


@dataclass(frozen=True)
class Target:
    owner: Any
    name: str
    function: Function
    is_bound: bool

    def bridge(self) -> Bridge:
        if isinstance(self.owner, type):
            return bridge_of(self.owner.__mro__, self.name)
        return bridge_for(self.function)


class _PatchRelay(Relay):
    callee_label = "the original"
    adapter_label = "the patch"

    def read_upstream(self) -> Parameters:
        return Parameters.of(self.base.__call__)

    def calls_in(self, code: CodeType) -> tuple[Site, ...]:
        return calls_of_first(code)

    def may_call_later(self, code: CodeType) -> bool:
        return bool(code.co_varnames) and code.co_varnames[0] in code.co_cellvars


class Adapter:
    def __init__(self, target: Target, layer: Layer, bridge: Bridge) -> None:
        self._target, self._layer, self._bridge = target, layer, bridge
        self._function = layer.function if layer.is_wrap else _as_wrap(layer.function)
        self._renamed = dict(layer.renamed or {})
        passed, taken = Parameters.of(target.function), self._taken()
        unnamed = max(target.is_bound, passed.num_positional_only)
        self._renamed.update(zip(taken.positional[:unnamed], passed.positional, strict=False))

    @classmethod
    def of(cls, target: Target, layer: Layer, *, fits: bool) -> Adapter | None:
        """None unless the patch needs one, and the table or its hints explain each difference."""
        if not _is_plain(layer.function, target.function):
            return None
        try:
            adapter = cls(target, layer, target.bridge())
            if not adapter._is_explained(fits=fits):
                return None
            adapter.around(target.function)
        except (UnsupportedError, UsageError):
            return None  # the caller tells how the two signatures differ
        return adapter

    def around(self, beneath: Function) -> Function:
        """What runs in the target's place, where `beneath` is what the patch calls."""
        relay = self._relay(beneath)
        between = type("Original", (relay.base,), {})
        override = relay.wrap(self._function, below=between)
        between.__call__ = override.forward  # type: ignore[method-assign]
        return functools.partial(override.adapted, functools.update_wrapper(between(), beneath))

    def _relay(self, beneath: Function) -> Relay:
        return _PatchRelay(
            type("Beneath", (), {"__call__": staticmethod(beneath)}),
            "__call__",
            subject=self._target.name,
            is_async=inspect.iscoroutinefunction(self._target.function),
            hints=self._layer.hints,
            renamed=self._renamed,
            bridge=self._bridge,
        )

    def _taken(self) -> Parameters:
        return Parameters.of(self._function, skip_first=True)

    def _is_explained(self, *, fits: bool) -> bool:
        relay, taken = self._relay(self._target.function), self._taken()
        passed, bridge = relay.upstream, relay.bridge
        known = bridge.needless.union(bridge.notes)
        if passed.takes_args:
            return False
        if fits:  # unless it declares what it can't pass on
            is_known = known.union(self._layer.renamed or {}, (self._layer.renamed or {}).values())
            return not is_known.isdisjoint(taken.names - passed.names)

        declared = set(map(bridge.spell, taken.names))
        required = {bridge.spell(name) for name in taken.names - taken.defaults.keys()}
        undeclared = passed.names - declared
        if taken.takes_args and taken.takes_kwargs:
            undeclared = frozenset()
        if not self._layer.is_wrap and not taken.takes_kwargs:
            for name in undeclared - passed.defaults.keys():
                if bridge.when_dropped(name) not in (Dropped.ALWAYS, Dropped.IF_NEUTRAL):
                    return False  # every call would bring a value that it has to ignore
        differing = undeclared | (required - passed.names)
        has_drifted = not known.union(bridge.spellings).isdisjoint(taken.names ^ passed.names)
        return differing <= known and (has_drifted or bool(self._layer.renamed))


def _is_plain(patch: Any, original: Any) -> bool:
    """Whether both are functions that do their work before they return."""
    if not inspect.isfunction(patch) or not inspect.isfunction(inspect.unwrap(original)):
        return False
    if inspect.isgeneratorfunction(patch) or inspect.isasyncgenfunction(patch):
        return False
    return inspect.iscoroutinefunction(patch) == inspect.iscoroutinefunction(original)


def _as_wrap(replacement: Function) -> Function:
    """With a first parameter for the original, which it never calls."""

    def plain(_original: object, /, *args: Any, **kwargs: Any) -> Any:
        return replacement(*args, **kwargs)

    async def coroutine(_original: object, /, *args: Any, **kwargs: Any) -> Any:
        return await replacement(*args, **kwargs)

    wrap: Function = coroutine if inspect.iscoroutinefunction(replacement) else plain
    signature = signature_of(replacement)
    first = inspect.Parameter("_original", inspect.Parameter.POSITIONAL_ONLY)
    parameters = [first, *signature.parameters.values()]
    vars(wrap)["__signature__"] = signature.replace(parameters=parameters)
    wrap.__qualname__ = replacement.__qualname__
    return wrap
