"""Follow a plan on each call.

A relay has two ends. `Relay.wrap` goes around the override, gives it what it declares and
remembers the rest. `Override.forward` runs between the override and vLLM's method, and puts the
two together again.

`torch.compile` traces each call. PyTorch 2.8's fails on a frozenset's methods, on a loop over one,
and on a `zip` of unequal lengths.
"""

from __future__ import annotations

import dataclasses
import functools
import inspect
import sys
import uuid
from collections.abc import Callable, Iterable, Mapping
from types import CodeType
from typing import Any

from ..._core.errors import UnsupportedError, UsageError
from ..._core.signatures import Parameters, lacking
from ..._core.version import installed_label
from ..bridge import NO_BRIDGE, Bridge, Emulation
from .plan import Ambiguous, Order, Reading, make_plan
from .sites import Site, may_call_later, super_calls
from .slots import Arguments, Call, slot_named

Function = Callable[..., Any]


class Relay:
    """Adapts the overrides of one method of one vLLM class."""

    callee_label = "super()"
    adapter_label = "adapt_override"

    def __init__(
        self,
        base: type,
        method: str,
        *,
        subject: str,
        is_shared: bool = False,
        is_async: bool = False,
        order: Iterable[str] = (),
        hints: Iterable[str] = (),
        renamed: Mapping[str, str] | None = None,
        assumed: Mapping[str, object] | None = None,
        emulated: Mapping[str, Emulation] | None = None,
        releases: Mapping[str, str] | None = None,
        bridge: Bridge = NO_BRIDGE,
    ) -> None:
        """A shared relay serves every level of a hierarchy, whose overrides call one another.

        `order` is the positional order of the shim's own signature, if that isn't vLLM's. Where
        vLLM lacks an argument, its value in effect is in `assumed`, or computed by `emulated`.
        The `bridge` speaks for the arguments that none of these names.
        """
        self.base, self.method, self.subject = base, method, subject
        self.is_shared = is_shared
        self.is_constructor = method == "__init__"
        self.upstream = self.read_upstream()
        self.bridge = bridge.with_hints(
            self.upstream.names, needless=hints, renamed=renamed, assumed=assumed, emulated=emulated
        )
        self.releases = dict(releases or {})
        self.order = tuple(map(self.bridge.spell, order)) or self.upstream.positional
        self.slot = slot_named(subject if is_shared else uuid.uuid4().hex, is_async)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A default may be a sentinel, so take this process's own and not the pickled copy."""
        vars(self).update(state)
        if self.method in vars(self.base):
            local = self.read_upstream().defaults
            defaults = {n: local.get(n, copied) for n, copied in self.upstream.defaults.items()}
            self.upstream = dataclasses.replace(self.upstream, defaults=defaults)

    def read_upstream(self) -> Parameters:
        return Parameters.of(function_of(self.base, self.method), skip_first=True)

    def calls_in(self, code: CodeType) -> tuple[Site, ...]:
        """Where an override passes its call on."""
        return super_calls(code, self.method)

    def may_call_later(self, code: CodeType) -> bool:
        return may_call_later(code, self.method)

    def provides(self, name: str) -> bool:
        is_taken = name in self.upstream.names or self.upstream.takes_kwargs
        return is_taken or self.bridge.supplies(name)

    def wrap(self, function: Function, *, below: type, parent: Function | None = None) -> Override:
        """`below` is the class that holds the relay's other end.

        `parent` is what the override's `super()` reaches, if that may be another override.
        """
        callee = override_of(parent)
        override = Override(function, self, below, callee.plan.order if callee else self.order)
        adapted = functools.update_wrapper(_entry(override), function)
        override.adapted = adapted
        vars(adapted)["_vllm_compat_override"] = override
        return override

    def name_arguments(self, reading: Order, args: tuple[Any, ...], kwargs: Arguments) -> Arguments:
        if len(args) > len(reading):
            raise TypeError(
                f"{self.subject}() takes {len(reading)} positional arguments, not {len(args)}"
            )
        values = {reading[at]: value for at, value in enumerate(args)}
        for name, value in kwargs.items():
            local = self.bridge.spell(name)
            if local in values:
                raise TypeError(f"{self.subject}() got multiple values for argument {name!r}")
            values[local] = value
        return values

    def split(
        self, parameters: Parameters, values: Arguments, count: int, callee: str
    ) -> tuple[list[Any], Arguments]:
        """The inverse: the first `count` by position, and then the others until one is missing.

        A decorator in between may read a method's arguments by position, and a constructor's by
        name, since that is how vLLM passes them.
        """
        args, kwargs = [], dict(values)
        for name in parameters.positional[:count]:
            if name not in kwargs and name not in parameters.defaults:
                raise TypeError(f"{callee}() is missing the argument {name!r}")
            args.append(kwargs.pop(name, parameters.defaults.get(name)))
        if not self.is_constructor:
            for name in parameters.positional[count:]:
                if name not in kwargs:
                    break
                args.append(kwargs.pop(name))
        return args, kwargs

    def collect(self, owner: object, args: tuple[Any, ...], kwargs: Arguments) -> Arguments:
        """vLLM's arguments for a call to the shim's own method, from an override or directly."""
        call = self.slot.call
        if call is None or call.owner is not owner:
            return self.without_lacked(self.name_arguments(self.order, args, kwargs), {})
        return self.without_lacked(call.pass_on(args, kwargs), call.override.defaults)

    def without_lacked(self, values: Arguments, own_defaults: Mapping[str, Any]) -> Arguments:
        """Drop the arguments that this release lacks, or raise if one of them means something."""
        if not self.bridge.suppliable and values.keys() <= self.upstream.names:
            return values
        kept = {}
        for name, value in values.items():
            if name not in self.upstream.names:
                if self.can_drop(name, values, own_defaults):
                    continue
                is_passed_on = self.upstream.takes_kwargs and name not in self.bridge.swallowed
                if not is_passed_on or self.bridge.supplies(name):
                    raise lacking(self.subject, name, *self._explain(name, values))
            kept[name] = value
        for name in sorted(self.bridge.suppliable):
            if name not in kept:
                kept[name] = self.bridge.stand_in(name, self._with_owner(values))
        return kept

    def _with_owner(self, values: Arguments) -> Arguments:
        call = self.slot.call
        return values if call is None else {"self": call.owner, **values}

    def _explain(self, name: str, values: Arguments) -> tuple[str | None, str]:
        """The releases that have an argument, and the hint that would drop it."""
        if self.is_shared:  # a shim's base class takes no hints
            return self.releases.get(name), self.bridge.notes.get(name, "")
        unfilled = self.upstream.names.difference(values)
        return self.releases.get(name), self.bridge.advice(name, self.adapter_label, unfilled)

    def can_drop(self, name: str, values: Arguments, defaults: Mapping[str, Any]) -> bool:
        return self.bridge.can_drop(name, self._with_owner(values), defaults)


class Override:
    """One override, with the plan that relates its parameters to vLLM's."""

    adapted: Function

    def __init__(self, function: Function, relay: Relay, below: type, callee: Order) -> None:
        self.function, self.relay, self.below = function, relay, below
        self.name = function.__qualname__
        self._incoming_label = f"A call to {self.name}"
        self._outgoing_label = f"{self.name}'s call to {relay.callee_label}"
        self.own = Parameters.of(function, skip_first=True)
        bridge = relay.bridge
        self.defaults = {bridge.spell(name): value for name, value in self.own.defaults.items()}
        code = getattr(inspect.unwrap(function, stop=override_of), "__code__", None)
        self.may_call_later = code is not None and relay.may_call_later(code)
        self.plan = make_plan(
            self.own,
            inherited=relay.order,
            callee=callee if relay.is_constructor else relay.order,
            spellings=bridge.spellings,
            sites=relay.calls_in(code) if code else (),
            star_name=inspect.getargs(code).varargs if code else None,
            is_constructor=relay.is_constructor,
        )
        self.stand_ins: list[str] = []
        """What it requires and this release lacks, for which the bridge has a value."""
        for name, own_name in self.plan.declared.items():
            if name in relay.upstream.names or bridge.supplies(name) or name in self.defaults:
                continue
            if bridge.has_stand_in(name):
                self.stand_ins.append(name)
                if name not in bridge.derived:
                    self.defaults[name] = bridge.stand_in(name, {})
            elif not (relay.provides(name) or relay.is_constructor):
                advice = "Give it a default, or declare it as renamed."
                if name in bridge.look_alikes:
                    advice = f"{bridge.notes[name]} Declare both, each with a default."
                raise UnsupportedError(
                    f"{self.name} requires {own_name!r}, which {relay.subject} doesn't have in "
                    f"{installed_label()}. {advice}"
                )
        self.forward = _forward(self)

    def enter(
        self, owner: object, args: tuple[Any, ...], kwargs: Arguments
    ) -> tuple[Call, list[Any], Arguments]:
        """The record of a call, and the arguments that the override itself gets."""
        relay, own, plan = self.relay, self.own, self.plan
        caller = relay.slot.call
        if caller is not None and self.is_reached_by_super(caller, owner):
            values = caller.pass_on(args, kwargs)
            given = tuple(name for name in plan.order[: len(args)] if name in values)
        else:
            given = self._reading(plan.incoming, len(args), self._incoming_label)
            if relay.is_constructor and self._is_vllms_order(given):
                given = relay.order[: len(given)]
            values = relay.name_arguments(given, args, kwargs)

        self._fill_in(owner, values)
        declared, rest = {}, {}
        for name, value in values.items():
            if name in plan.declared:
                declared[plan.declared[name]] = value
            else:
                rest[name] = value
        starred = plan.starred(given) if own.takes_args else ()
        count = len(own.positional) if starred else own.num_positional_only
        own_args, own_kwargs = relay.split(own, declared, count, self.name)
        for name in starred:
            own_args.append(rest.pop(name))

        if own.takes_kwargs:
            own_kwargs.update(rest)
            # Still carried, in case the override swallows its **kwargs.
            rest = {n: v for n, v in rest.items() if n in relay.upstream.names}
        for name in rest:
            if not relay.provides(name):
                raise TypeError(f"{self.name}() got an unexpected keyword {name!r}")
        for name in relay.bridge.emulated:
            if name in rest and relay.can_drop(name, values, {}):
                del rest[name]  # it says only what the other arguments do
        return Call(owner, self, rest, own.takes_kwargs), own_args, own_kwargs

    def _is_vllms_order(self, given: Order) -> bool:
        """Whether vLLM itself passes these, and has one of their names in another position."""
        order = self.relay.order
        if len(given) > len(order) or all(
            ours == theirs or ours not in order for ours, theirs in zip(given, order, strict=False)
        ):
            return False
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__") == __name__:
            frame = frame.f_back
        return str(frame.f_globals.get("__name__")).partition(".")[0] == "vllm"

    def is_reached_by_super(self, caller: Call, owner: object) -> bool:
        # The most derived override never is: that is a new call.
        return (
            self.relay.is_shared
            and caller.owner is owner
            and caller.override is not self
            and getattr(type(owner), self.relay.method, None) is not self.adapted
        )

    def _fill_in(self, owner: object, values: Arguments) -> None:
        """Add what the override declares and the caller left out."""
        relay = self.relay
        for name in self.plan.declared:
            if name in values:
                continue
            if relay.bridge.supplies(name):
                values[name] = relay.bridge.in_effect(name, values)
            elif name in self.stand_ins:
                values[name] = relay.bridge.stand_in(name, {"self": owner, **values})
            elif name not in self.defaults and name in relay.upstream.defaults:
                values[name] = relay.upstream.defaults[name]

    def rejoin(self, carried: Arguments, args: tuple[Any, ...], kwargs: Arguments) -> Arguments:
        """The arguments of a call to `super()` by name, with those that were carried."""
        reading = self._reading(self.plan.outgoing, len(args), self._outgoing_label)
        return {**carried, **self.relay.name_arguments(reading, args, kwargs)}

    def call_inherited(self, owner: object, args: tuple[Any, ...], kwargs: Arguments) -> Any:
        """Call vLLM's method for the override."""
        relay, upstream = self.relay, self.relay.upstream
        inherited = getattr(super(self.below, owner), relay.method)
        call = relay.slot.call
        if call is None or call.owner is not owner:
            self._check_detached(len(args))
            return inherited(*args, **kwargs)
        values = relay.without_lacked(call.pass_on(args, kwargs), self.defaults)
        leading, named = relay.split(upstream, values, upstream.num_positional_only, relay.subject)
        return inherited(*leading, **named)

    def _check_detached(self, count: int) -> None:
        """A call to `super()` while the override isn't running goes to vLLM as it is.

        That is right for the class's other methods, but this may be the override's own call.
        """
        if self.may_call_later:
            subject = f"{self.name}'s deferred call to {self.relay.callee_label}"
            own, theirs = self._reading(self.plan.outgoing, count, subject), self.relay.order
            if own != theirs[:count]:
                raise _ambiguous(subject, Ambiguous(own, theirs[:count]))

    def refuse_lost(self, call: Call) -> None:
        """An override that never called `super()` has ignored whatever was carried."""
        if call.has_passed_on:
            return
        relay, carried = self.relay, call.carried
        for name in carried:
            is_emulated = name in relay.bridge.emulated  # `enter` has dropped it, if it can be
            if is_emulated or not relay.can_drop(name, carried, relay.upstream.defaults):
                advice = f'Declare it, or give {relay.adapter_label} hints=["{name}"].'
                for other in self.plan.declared:
                    if relay.bridge.heirs.get(other) == name:
                        advice = f"Declare it. As to {other!r}: {relay.bridge.notes[other]}"
                raise UnsupportedError(
                    f"{installed_label()} passed {name!r} to {self.name}, which neither "
                    f"declares it nor called {relay.callee_label}, so it was ignored. {advice}"
                )

    def _reading(self, readings: tuple[Reading, ...], count: int, subject: str) -> Order:
        if count >= len(readings):
            raise TypeError(
                f"{self.relay.subject}() takes {len(readings) - 1} positional arguments, "
                f"not {count}"
            )
        reading = readings[count]
        if isinstance(reading, Ambiguous):
            raise _ambiguous(subject, reading)
        return reading


def _entry(override: Override) -> Function:
    """The function that stands in the class for the override."""
    function, slot = override.function, override.relay.slot

    def plain(owner: object, /, *args: Any, **kwargs: Any) -> Any:
        call, own_args, own_kwargs = override.enter(owner, args, kwargs)
        outer, slot.call = slot.call, call
        try:
            result = function(owner, *own_args, **own_kwargs)
        finally:
            slot.call = outer
        override.refuse_lost(call)
        return result

    async def coroutine(owner: object, /, *args: Any, **kwargs: Any) -> Any:
        call, own_args, own_kwargs = override.enter(owner, args, kwargs)
        outer, slot.call = slot.call, call
        try:
            result = await function(owner, *own_args, **own_kwargs)
        finally:
            slot.call = outer
        override.refuse_lost(call)
        return result

    return _with_own_code(coroutine if inspect.iscoroutinefunction(function) else plain, override)


def _forward(override: Override) -> Function:
    """The function that the override's `super()` reaches."""

    def forward(owner: object, /, *args: Any, **kwargs: Any) -> Any:
        return override.call_inherited(owner, args, kwargs)

    return _with_own_code(forward, override)


def _with_own_code(closure: Function, override: Override) -> Function:
    """`torch.compile` keeps its graphs on the code object, and only a few on each."""
    closure.__code__ = closure.__code__.replace(co_name=f"<relay of {override.name}>")
    return closure


def _ambiguous(subject: str, reading: Ambiguous) -> UsageError:
    return UsageError(
        f"{subject} is ambiguous in {installed_label()}: its positional arguments could be "
        f"({', '.join(reading.first)}) or ({', '.join(reading.second)}). Pass them as keywords."
    )


def function_of(cls: type, method: str) -> Function:
    found = inspect.getattr_static(cls, method)
    return getattr(found, "__func__", found)  # type: ignore[no-any-return]


def override_of(function: object) -> Override | None:
    """The override that `wrap` made this function for. A decorator's copy of it doesn't count."""
    override: Override | None = getattr(function, "_vllm_compat_override", None)
    return override if override is not None and override.adapted is function else None
