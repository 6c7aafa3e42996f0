"""The `adapt_override` decorator."""

from __future__ import annotations

import functools
import inspect
import types
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, overload

from .errors import UnsupportedError, UsageError
from .relay import Relay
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
        upstream = _overridden(cls, name)
        if Parameters.of(upstream, skip_first=True) == Parameters.of(
            self.function, skip_first=True
        ):
            setattr(cls, name, self.method)
            return
        relay = Relay(
            upstream,
            subject=f"{cls.__base__.__name__}.{name}",  # type: ignore[union-attr]
            hints=self.hints,
            renamed=self.renamed,
        )
        adapted = relay.wrap(self.function)
        # To subclasses and to vLLM's own probes, the override now takes what vLLM's method takes.
        adapted.__signature__ = inspect.signature(upstream)  # type: ignore[attr-defined]
        setattr(cls, name, classmethod(adapted) if self.is_classmethod else adapted)
        self._insert_collector(cls, name, relay, upstream)

    def _insert_collector(
        self, cls: type, name: str, relay: Relay, upstream: Callable[..., Any]
    ) -> None:
        """Put a class between `cls` and its bases, so that `super()` passes through the relay."""

        def collector(owner: Any, /, *args: Any, **kwargs: Any) -> Any:
            inherited = getattr(super(between, owner), name)
            if relay.running() is None:
                return inherited(*args, **kwargs)
            positional, keywords = relay.collect(owner, args, kwargs)
            return inherited(*positional, **keywords)

        functools.update_wrapper(collector, upstream, updated=())
        body = {
            name: classmethod(collector) if self.is_classmethod else collector,
            "__module__": cls.__module__,
            "__slots__": (),
        }
        between: Any = types.new_class(
            f"{cls.__name__}_{name}_relay", cls.__bases__, exec_body=lambda ns: ns.update(body)
        )
        cls.__bases__ = (between,)


def _overridden(cls: type, name: str) -> Callable[..., Any]:
    """The nearest inherited method that names its parameters."""
    for base in cls.__mro__[1:]:
        if name not in vars(base):
            continue
        function = getattr(vars(base)[name], "__func__", vars(base)[name])
        parameters = Parameters.of(function, skip_first=True)
        if parameters.passes_through:
            continue
        if parameters.takes_args or isinstance(vars(base)[name], staticmethod):
            break
        return function  # type: ignore[no-any-return]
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
