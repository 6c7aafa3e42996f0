"""The `adapt_override` decorator."""

from __future__ import annotations

import functools
import inspect
import types
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, overload

from .errors import UnsupportedError, UsageError
from .relay.dispatch import Relay, function_of
from .signatures import Parameters
from .version import installed_label

Method = TypeVar("Method")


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

    Put it above `@classmethod`. If the override never calls `super()`, an argument it doesn't
    declare raises `UnsupportedError`, unless it holds its default or is among the `hints`.
    """
    if method is None:
        return functools.partial(_Pending, hints=hints, renamed=renamed)
    return _Pending(method, hints=hints, renamed=renamed)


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
        base = _overridden(cls, name)
        upstream = function_of(base, name)
        if Parameters.of(upstream, skip_first=True) == Parameters.of(
            self.function, skip_first=True
        ):
            setattr(cls, name, self.method)
            return
        relay = Relay(
            base,
            name,
            is_async=any(map(inspect.iscoroutinefunction, (upstream, self.function))),
            subject=f"{cls.__base__.__name__}.{name}",  # type: ignore[union-attr]
            hints=self.hints,
            renamed=self.renamed,
        )
        # A class between `cls` and its bases makes `super()` pass through the relay.
        between = types.new_class(
            f"{cls.__name__}_{name}_relay",
            cls.__bases__,
            exec_body=lambda body: body.update(__module__=cls.__module__, __slots__=()),
        )
        override = relay.wrap(self.function, below=between)
        override.forward.__name__ = name
        for owner, function in ((cls, override.adapted), (between, override.forward)):
            # To subclasses and to vLLM's own probes, it takes what vLLM's method takes.
            vars(function)["__signature__"] = inspect.signature(upstream)
            setattr(owner, name, classmethod(function) if self.is_classmethod else function)
        cls.__bases__ = (between,)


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
