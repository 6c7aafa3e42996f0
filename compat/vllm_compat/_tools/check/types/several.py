"""Terms that hold one of several things, such as a variable that each branch gives a class."""

from ..model.interned import Interned
from .values import NONE, Instance, Method, Ref, SelfInstance, Value

_MOST_OPTIONS = 12


class OneOf(Interned):
    """It is no `Value`, so a rule that doesn't ask for its options takes it for unknown."""

    options: tuple[Value, ...]


Held = Value | OneOf | None


def one_of(*alternatives: Held) -> Held:
    """Unknown if one of them is. None counts only where there is nothing else."""
    if None in alternatives:
        return None
    options = dict.fromkeys(option for each in alternatives for option in options_of(each))
    if len(options) > 1:
        options.pop(NONE, None)
    if len(options) == 1:
        return next(iter(options))
    are_followed = all(isinstance(each, Ref | Instance | SelfInstance | Method) for each in options)
    return OneOf(tuple(options)) if are_followed and 0 < len(options) <= _MOST_OPTIONS else None


def options_of(held: Held) -> tuple[Value, ...]:
    if isinstance(held, OneOf):
        return held.options
    return () if held is None else (held,)


def sole(held: Held) -> Value | None:
    return None if isinstance(held, OneOf) else held
