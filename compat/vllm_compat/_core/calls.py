"""Call a function, or build a record, with the arguments that this release takes."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from .errors import UsageError
from .signatures import Parameters, is_neutral, lacking

Result = TypeVar("Result")


def adapt_call(
    function: Callable[..., Result],
    *,
    neutral: Mapping[str, object] | None = None,
    hints: Iterable[str] = (),
    renamed: Mapping[str, str] | None = None,
    releases: Mapping[str, str] | None = None,
) -> Callable[..., Result]:
    """Wrap a function or class so that it can be given keywords that this release lacks.

    Such a keyword is dropped if it is among the `hints` or holds its `neutral` value, and
    otherwise raises `UnsupportedError`, which quotes the argument's `releases`. `renamed` maps
    one spelling of an argument to the other. Positional arguments pass unchanged.
    """
    parameters = Parameters.of(function)
    taken = parameters.names
    subject = getattr(function, "__qualname__", repr(function))
    neutral_values = dict(neutral or {})
    droppable = name_set(hints)
    spellings = local_spellings(renamed or {}, taken)
    known_releases = dict(releases or {})

    # Each step is a short loop over what was declared, so that a call pays for nothing else.
    respelled = tuple(spellings.items())
    lacked_hints = tuple(droppable - taken)
    lacked_neutrals = tuple(item for item in neutral_values.items() if item[0] not in taken)
    # **kwargs may swallow an argument that the caller has declared as drifting.
    drifting = frozenset([*neutral_values, *known_releases]) - taken
    takes_kwargs = parameters.takes_kwargs

    def call(*args: Any, **kwargs: Any) -> Result:
        for other, local in respelled:
            if other in kwargs:
                if local in kwargs:
                    raise UsageError(f"{subject} got both {other!r} and {local!r}.")
                kwargs[local] = kwargs.pop(other)
        for name in lacked_hints:
            kwargs.pop(name, None)
        for name, value in lacked_neutrals:
            if name in kwargs and (kwargs[name] is value or is_neutral(kwargs[name], value)):
                del kwargs[name]
        if not taken.issuperset(kwargs):
            for name in kwargs:
                if name in drifting or not (takes_kwargs or name in taken):
                    raise lacking(subject, name, known_releases.get(name))
        return function(*args, **kwargs)

    return call


def name_set(names: Iterable[str]) -> frozenset[str]:
    """A lone string is one name, not its letters."""
    return frozenset([names] if isinstance(names, str) else names)


def local_spellings(renamed: Mapping[str, str], taken: frozenset[str]) -> dict[str, str]:
    """For each pair of spellings, the one that isn't taken here mapped to the one that is."""
    pairs = [*renamed.items(), *((second, first) for first, second in renamed.items())]
    return {other: local for other, local in pairs if local in taken and other not in taken}
