"""A callable's parameters, read once into a form that is cheap to use on every call."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .errors import UnsupportedError, UsageError
from .version import installed_label

_Kind = inspect.Parameter
_NUMBERS = (bool, int, float)  # PyTorch 2.8 can't trace a union of types


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """From Python 3.14, an unquoted annotation may name what only type checkers import."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


@dataclass(frozen=True)
class Parameters:
    positional: tuple[str, ...]
    num_positional_only: int
    names: frozenset[str]
    defaults: Mapping[str, Any]
    takes_args: bool
    takes_kwargs: bool

    @classmethod
    def of(cls, function: Callable[..., Any], *, skip_first: bool = False) -> Parameters:
        """`skip_first` leaves out the `self` or `cls` of a function taken from a class body."""
        if isinstance(function, type) and (constructor := _constructor(function)):
            function, skip_first = constructor, True
        try:
            parameters = list(signature_of(function).parameters.values())
        except (TypeError, ValueError) as error:
            raise UsageError(f"Can't read the parameters of {function!r}: {error}") from None
        if skip_first and parameters and parameters[0].kind is not _Kind.VAR_POSITIONAL:
            del parameters[0]
        kinds = [parameter.kind for parameter in parameters]
        named = [p for p in parameters if p.kind not in (_Kind.VAR_POSITIONAL, _Kind.VAR_KEYWORD)]
        return cls(
            positional=tuple(p.name for p in named if p.kind is not _Kind.KEYWORD_ONLY),
            num_positional_only=kinds.count(_Kind.POSITIONAL_ONLY),
            names=frozenset(p.name for p in named),
            defaults={p.name: p.default for p in named if p.default is not _Kind.empty},
            takes_args=_Kind.VAR_POSITIONAL in kinds,
            takes_kwargs=_Kind.VAR_KEYWORD in kinds,
        )

    @property
    def passes_through(self) -> bool:
        return self.takes_args and self.takes_kwargs and not self.names


def _constructor(cls: type) -> Callable[..., Any] | None:
    """The nearest `__init__` that names its parameters.

    `inspect.signature` stops at vLLM's `__new__(*args, **kwargs)` and pass-through constructors.
    """
    for base in cls.__mro__:
        init = vars(base).get("__init__")
        if inspect.isfunction(init) and not Parameters.of(init, skip_first=True).passes_through:
            return init
    return None


def is_neutral(value: object, neutral: object) -> bool:
    """Equality that is safe for tensors and arrays, whose `==` gives no bool."""
    if value is neutral:
        return True
    if isinstance(neutral, _NUMBERS):
        return isinstance(value, _NUMBERS) and value == neutral
    try:
        return type(value) is type(neutral) and (value == neutral) is True
    except (ValueError, RuntimeError):  # a container of arrays
        return False


def lacking(subject: str, argument: str, releases: str | None, *more: str) -> UnsupportedError:
    sentences = [
        f"{subject} has no argument {argument!r} in {installed_label()}, "
        "and the value given can't be dropped."
    ]
    if releases:
        sentences.append(f"It exists in vLLM {releases}.")
    return UnsupportedError(" ".join(filter(None, [*sentences, *more])))
