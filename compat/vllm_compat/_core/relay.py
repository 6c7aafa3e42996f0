"""Carry a call's arguments past an override that doesn't know them all.

A relay has two ends. `wrap` goes around the override, gives it what it declares and remembers the
rest. `collect` runs between the override and vLLM's method, and puts the two together again.
"""

from __future__ import annotations

import contextvars
import functools
import inspect
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping
from operator import is_
from typing import Any

from .calls import local_spellings, name_set
from .errors import UnsupportedError
from .signatures import Parameters, is_neutral, lacking
from .version import installed_label

Arguments = dict[str, Any]


class _Call:
    """An override that is running."""

    def __init__(self, owner: object, override: _Override, received: Arguments) -> None:
        self.owner = owner
        self.override = override
        self.received = received
        self.carried: Arguments = {}
        self.reached_super = False


class _ThreadSlot(threading.local):
    """A ContextVar's interface for plain functions, where `torch.compile` can trace it."""

    call: _Call | None = None

    def get(self) -> _Call | None:
        return self.call

    def set(self, call: _Call | None) -> None:
        self.call = call


class _Override:
    """How one override's parameters relate to vLLM's."""

    def __init__(self, function: Callable[..., Any], relay: Relay) -> None:
        self.name = function.__qualname__
        self.own = Parameters.of(function, skip_first=True)
        self.spelling = {relay.spell(name): name for name in self.own.names}
        self.positional = tuple(map(relay.spell, self.own.positional))
        rest = tuple(name for name in relay.order if name not in self.spelling)
        self.order = self.positional + rest
        # Options of the subclass's own are usually left out of the call to super().
        self.order_without_own = tuple(name for name in self.order if name in relay.order)
        for name, own_name in self.spelling.items():
            if not (relay.provides(name) or own_name in self.own.defaults or relay.is_constructor):
                raise UnsupportedError(
                    f"{self.name} requires {own_name!r}, which {relay.subject} doesn't have in "
                    f"{installed_label()}. Give it a default, or declare it as renamed."
                )


class Relay:
    """Adapts the overrides of one method of one vLLM class."""

    def __init__(
        self,
        upstream: Callable[..., Any],
        *,
        subject: str,
        order: Iterable[str] = (),
        hints: Iterable[str] = (),
        renamed: Mapping[str, str] | None = None,
        emulated: Mapping[str, Callable[[Arguments], object]] | None = None,
        releases: Mapping[str, str] | None = None,
    ) -> None:
        """`emulated` gives the value that an argument has, in effect, where vLLM lacks it.

        `order` is the positional order of the shim's own signature, if that isn't vLLM's.
        """
        self.subject = subject
        self.upstream = Parameters.of(upstream, skip_first=True)
        self.is_constructor = upstream.__name__ == "__init__"
        self._hints = name_set(hints)
        self._spellings = local_spellings(renamed or {}, self.upstream.names)
        self._emulated = dict(emulated or {})
        self._releases = dict(releases or {})
        self.order = tuple(map(self.spell, order)) or self.upstream.positional
        self._slot: _ThreadSlot | contextvars.ContextVar[_Call | None] = (
            contextvars.ContextVar(subject, default=None)
            if inspect.iscoroutinefunction(upstream)
            else _ThreadSlot()
        )
        self.running = self._slot.get
        self._wrappers: weakref.WeakSet[Callable[..., Any]] = weakref.WeakSet()

    def spell(self, name: str) -> str:
        """The installed release's spelling of an argument."""
        return self._spellings.get(name, name)

    def provides(self, name: str) -> bool:
        return name in self.upstream.names or name in self._emulated or self.upstream.takes_kwargs

    def wrap(self, function: Callable[..., Any]) -> Callable[..., Any]:
        override = _Override(function, self)
        method = self.subject.rpartition(".")[2]
        slot, running = self._slot, self.running

        def enter(owner: object, args: tuple[Any, ...], kwargs: Arguments) -> _Call:
            caller = running()
            # The most derived override is never reached through super(): that is a new call.
            if caller is not None and (
                caller.owner is not owner
                or caller.override is override
                or getattr(type(owner), method, None) is adapted
            ):
                caller = None
            order = override.order if self.is_constructor else self.upstream.positional
            call = _Call(owner, override, self._name(caller, args, kwargs, order))
            slot.set(call)
            return call

        if inspect.iscoroutinefunction(function):

            async def adapted(owner: object, /, *args: Any, **kwargs: Any) -> Any:
                outer = running()
                try:
                    call = enter(owner, args, kwargs)
                    own_args, own_kwargs = self._share_out(call, len(args))
                    result = await function(owner, *own_args, **own_kwargs)
                finally:
                    slot.set(outer)
                self._refuse_lost_arguments(call)
                return result

        else:
            num_own = len(override.positional)
            plain_calls = self._plain_calls(override)

            def adapted(owner: object, /, *args: Any, **kwargs: Any) -> Any:  # type: ignore[misc]
                outer = running()
                if outer is None and not kwargs:
                    defaults = plain_calls.get(len(args))
                    if defaults is not None and all(map(is_, args[num_own:], defaults)):
                        return function(owner, *args[:num_own])
                try:
                    call = enter(owner, args, kwargs)
                    own_args, own_kwargs = self._share_out(call, len(args))
                    result = function(owner, *own_args, **own_kwargs)
                finally:
                    slot.set(outer)
                self._refuse_lost_arguments(call)
                return result

        functools.update_wrapper(adapted, function)
        self._wrappers.add(adapted)
        return adapted

    def has_wrapped(self, function: Callable[..., Any]) -> bool:
        return function in self._wrappers

    def collect(
        self, owner: object, args: tuple[Any, ...], kwargs: Arguments
    ) -> tuple[list[Any], Arguments]:
        """The arguments for vLLM's method, from a call to `super()` and what was carried."""
        caller = self.running()
        if caller is not None and caller.owner is not owner:
            caller = None
        values = self._name(caller, args, kwargs, self.order)
        for name in [name for name in values if name not in self.upstream.names]:
            if self._can_drop(name, values, caller):
                del values[name]
            elif not self.upstream.takes_kwargs or name in self._emulated:
                raise lacking(self.subject, name, self._releases.get(name))
        positional_only = self.upstream.positional[: self.upstream.num_positional_only]
        return [values.pop(name) for name in positional_only if name in values], values

    def _plain_calls(self, override: _Override) -> dict[int, tuple[object, ...]]:
        """Positional calls that need no relaying if their surplus arguments are these defaults."""
        own, upstream = override.positional, self.upstream
        if (
            self.is_constructor
            or override.own.takes_args
            or override.own.takes_kwargs
            or len(own) != len(override.own.names)
            or own != upstream.positional[: len(own)]
            or override.own.positional != own
        ):
            return {}
        surplus = upstream.positional[len(own) :]
        defaults = tuple(upstream.defaults.get(name, _Call) for name in surplus)
        return {len(own) + count: defaults[:count] for count in range(len(surplus) + 1)}

    def _name(
        self, caller: _Call | None, args: tuple[Any, ...], kwargs: Arguments, order: tuple[str, ...]
    ) -> Arguments:
        """All of a call's arguments by name. `order` is the callee's positional order."""
        if caller is not None and args:
            order = self._reading(caller, args, order)
        if len(args) > len(order):
            raise TypeError(
                f"{self.subject}() takes {len(order)} positional arguments, not {len(args)}"
            )
        values = dict(zip(order, args, strict=False))
        for name, value in kwargs.items():
            if self.spell(name) in values:
                raise TypeError(f"{self.subject}() got multiple values for argument {name!r}")
            values[self.spell(name)] = value
        if caller is not None:
            caller.reached_super = True
            values = {**caller.carried, **values}
        return values

    @staticmethod
    def _reading(
        caller: _Call, args: tuple[Any, ...], callee_order: tuple[str, ...]
    ) -> tuple[str, ...]:
        """The names of positionals forwarded to `super()`: by the caller's own signature.

        Another order wins only if it puts more of the very objects that the caller received
        under the names it received them by.
        """
        override = caller.override
        held = dict(caller.received)
        for name, own_name in override.spelling.items():
            if name not in held and own_name in override.own.defaults:
                held[name] = override.own.defaults[own_name]
        best, best_score = override.order, -1
        for order in (override.order, override.order_without_own, callee_order):
            score = 0
            for name, value in zip(order, args, strict=False):
                score += name in held and held[name] is value
            if len(order) >= len(args) and score > best_score:
                best, best_score = order, score
        return best

    def _share_out(self, call: _Call, num_positional: int) -> tuple[list[Any], Arguments]:
        """Split what was received into the override's arguments and those to carry past it."""
        override, values = call.override, call.received
        own = override.own
        for name, own_name in override.spelling.items():
            if name in values:
                continue
            if name in self._emulated and name not in self.upstream.names:
                values[name] = self._emulated[name](values)
            elif own_name not in own.defaults and name in self.upstream.defaults:
                values[name] = self.upstream.defaults[name]
        kwargs = {override.spelling[n]: v for n, v in values.items() if n in override.spelling}
        rest = {n: v for n, v in values.items() if n not in override.spelling}

        starred = []
        if own.takes_args:
            for name in override.order[len(own.positional) : num_positional]:
                if name not in rest:
                    break
                starred.append(name)
        leading = own.positional if starred else own.positional[: own.num_positional_only]
        args = [kwargs.pop(n) if n in kwargs else own.defaults[n] for n in leading]
        args += [rest.pop(name) for name in starred]

        if own.takes_kwargs:
            kwargs.update(rest)
            # Still carried, in case the override swallows its **kwargs.
            call.carried = {n: v for n, v in rest.items() if n in self.upstream.names}
            call.reached_super = True
        else:
            for name in rest:
                if not self.provides(name):
                    raise TypeError(f"{override.name}() got an unexpected keyword {name!r}")
            call.carried = rest
        return args, kwargs

    def _can_drop(self, name: str, values: Arguments, caller: _Call | None) -> bool:
        if name in self._emulated:
            return values[name] is None or is_neutral(values[name], self._emulated[name](values))
        if name in self._hints:
            return True
        if caller is None or name not in caller.override.spelling:
            return False
        defaults, own_name = caller.override.own.defaults, caller.override.spelling[name]
        return own_name in defaults and is_neutral(values[name], defaults[own_name])

    def _refuse_lost_arguments(self, call: _Call) -> None:
        """An override that never called `super()` has ignored whatever was carried."""
        if call.reached_super:
            return
        defaults = self.upstream.defaults
        for name, value in call.carried.items():
            if (
                name in self._hints
                or (name in defaults and is_neutral(value, defaults[name]))
                or self._can_drop(name, call.received, None)
            ):
                continue
            raise UnsupportedError(
                f"{installed_label()} passed {name!r} to {call.override.name}, which neither "
                "declares it nor called super(), so it was ignored. "
                "Declare it, or list it among the hints."
            )
