"""The `adapt_override` decorator, and the same for the subclasses of a shim."""

from __future__ import annotations

import contextlib
import functools
import inspect
import types
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, overload

from .._core.errors import UnsupportedError, UsageError
from .._core.signatures import Parameters, signature_of
from .._core.version import installed_label
from .drift import address_of, is_of_vllm
from .hints import name_set
from .members import Members
from .parameters import bridge_of
from .relay.dispatch import Relay, function_of, override_of

Method = TypeVar("Method")

# vLLM's method does nothing, and only shows these to an override, which may judge without them.
_FOR_INFORMATION = {
    "vllm.platforms.interface:Platform.validate_request": {"prompt", "processed_inputs", "params"},
}


@overload
def adapt_override(method: Method, /) -> Method: ...
@overload
def adapt_override(
    *, hints: Iterable[str] = (), renamed: Mapping[str, str] | None = None
) -> Callable[[Method], Method]: ...
def adapt_override(
    method: Any = None, /, *, hints: Iterable[str] = (), renamed: Mapping[str, str] | None = None
) -> Any:
    """Give an override the arguments it declares, by name; the others still reach `super()`.

    Use it in place of two signatures of a method that vLLM calls, or of `*args, **kwargs`. It also
    follows a method that vLLM has renamed. `renamed={"yours": "theirs"}` does that for a parameter
    that the bridge table doesn't know. A subclass of a shim's base class needs it only for a change
    that the table doesn't explain.

    Put it above `@classmethod`, and call `super()`, not the base by name. If the override never
    calls `super()`, an argument it doesn't declare raises `UnsupportedError`, unless it holds its
    default or is among the `hints`. Static methods and generators can't be adapted.

        from vllm.platforms.interface import Platform

        class MyPlatform(Platform):
            @adapt_override
            @classmethod
            def validate_request(cls, params):
                if getattr(params, "n", 1) > 1:
                    raise bad_request("This backend gives one completion for each request.")
                super().validate_request(params)
    """
    if method is None:
        return functools.partial(_Pending, hints=hints, renamed=renamed)
    return _Pending(method, hints=hints, renamed=renamed)


def adapt_drifted_overrides(cls: type) -> None:
    """Adapt each of the class's own methods that the table shows to be for another release."""
    for name, member in list(vars(cls).items()):
        function = member.__func__ if isinstance(member, classmethod) else member
        if inspect.isfunction(function) and not override_of(function):
            # Nobody asked for this one, and this release may never call it.
            with contextlib.suppress(UnsupportedError, UsageError):
                if _has_drifted(cls, name, function):
                    _Pending(member, hints=(), renamed=None).__set_name__(cls, name)


def _has_drifted(cls: type, name: str, function: Callable[..., Any]) -> bool:
    bases = cls.__mro__[1:]
    own = Parameters.of(function, skip_first=True)
    if inspect.isgeneratorfunction(function):
        return False
    if _name_in_use(cls, name) != name:
        return True
    bridge = bridge_of(bases, name)
    if own.takes_args or not bridge.notes:
        return False
    upstream = Parameters.of(function_of(_overridden(cls, name), name), skip_first=True)
    required = own.names - own.defaults.keys()
    differing = (upstream.names - own.names) | (required - upstream.names)
    return bool(differing) and differing <= bridge.notes.keys()


class _Pending:
    """Stands in the class body until the class, and so the overridden method, is known."""

    def __init__(
        self, method: Any, *, hints: Iterable[str], renamed: Mapping[str, str] | None
    ) -> None:
        self.is_classmethod = isinstance(method, classmethod)
        self.method = method
        self.function = method.__func__ if self.is_classmethod else method
        self.hints, self.renamed = hints, renamed
        if not inspect.isfunction(self.function):
            raise UsageError(f"adapt_override takes a method or a classmethod, not {method!r}.")

    def __call__(self, *args: object, **kwargs: object) -> None:
        raise UsageError(
            f"@adapt_override must be the top decorator of {self.function.__qualname__}, "
            "in a class body."
        )

    def __set_name__(self, cls: type, name: str) -> None:
        local = _name_in_use(cls, name)
        base = _overridden(cls, local)
        upstream = function_of(base, local)
        subject = f"{cls.__base__.__name__}.{name}"  # type: ignore[union-attr]
        bridge = bridge_of(cls.__mro__[1:], local)
        bases = cls.__bases__
        members: dict[str, Any] = {name: self.method}
        if local != name:
            base = alias = _class_above(bases, cls, f"{name}_alias")
            setattr(alias, name, self._like(upstream, _calling_super(alias, local)))
            members[local] = self._like(upstream, _calling(name))
            bases = (alias,)

        taken, own = (Parameters.of(f, skip_first=True) for f in (upstream, self.function))
        if taken != own:
            unneeded = _FOR_INFORMATION.get(address_of(upstream), set()) & (taken.names - own.names)
            relay = Relay(
                base,
                name,
                is_async=any(map(inspect.iscoroutinefunction, (upstream, self.function))),
                subject=subject,
                hints=name_set(self.hints) | unneeded,
                renamed=self.renamed,
                bridge=bridge,
            )
            # A class between `cls` and its bases makes `super()` pass through the relay.
            between = _class_above(bases, cls, f"{name}_relay")
            override = relay.wrap(self.function, below=between)
            override.forward.__name__ = name
            members[name] = self._like(upstream, override.adapted)
            setattr(between, name, self._like(upstream, override.forward))
            bases = (between,)

        for each, member in members.items():
            setattr(cls, each, member)
        if bases != cls.__bases__:
            cls.__bases__ = bases

    def _like(self, upstream: Callable[..., Any], function: Callable[..., Any]) -> Any:
        """To subclasses and to vLLM's own probes, it takes what vLLM's method takes."""
        vars(function)["__signature__"] = signature_of(upstream)
        return classmethod(function) if self.is_classmethod else function


def _name_in_use(cls: type, name: str) -> str:
    """What this release calls the method, unless the class has its own of that name too."""
    bases = cls.__mro__[1:]
    if any(name in vars(base) and not is_of_vllm(base) for base in bases):
        return name
    local = Members.of(bases).live_name(name, lambda each: any(each in vars(b) for b in bases))
    return name if local in vars(cls) else local


def _class_above(bases: tuple[type, ...], cls: type, suffix: str) -> type:
    return types.new_class(
        f"{cls.__name__}_{suffix}",
        bases,
        exec_body=lambda body: body.update(__module__=cls.__module__, __slots__=()),
    )


def _calling(name: str) -> Callable[..., Any]:
    """By name, so that a subclass's override of the author's spelling runs too."""
    return lambda owner, /, *args, **kwargs: getattr(owner, name)(*args, **kwargs)


def _calling_super(cls: type, name: str) -> Callable[..., Any]:
    return lambda owner, /, *args, **kwargs: getattr(super(cls, owner), name)(*args, **kwargs)


def _overridden(cls: type, name: str) -> type:
    """The nearest base whose method names its parameters."""
    for base in cls.__mro__[1:]:
        if name not in vars(base):
            continue
        parameters = Parameters.of(function_of(base, name), skip_first=True)
        if parameters.passes_through:
            continue
        if parameters.takes_args or isinstance(vars(base)[name], staticmethod):
            break
        return base
    else:
        if not any(name in vars(base) for base in cls.__mro__[1:]):
            raise UnsupportedError(
                f"{cls.__qualname__}.{name} overrides nothing in {installed_label()}, "
                "so vLLM would never call it."
            )
    raise UnsupportedError(
        f"{cls.__qualname__}.{name} can't be adapted in {installed_label()}: the inherited method "
        "is static or takes *args, so its arguments can't be matched by name."
    )
