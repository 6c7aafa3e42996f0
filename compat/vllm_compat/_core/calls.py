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

    def call(*args: Any, **kwargs: Any) -> Result:
        for name in [name for name in kwargs if name not in taken]:
            if name in spellings:
                if spellings[name] in kwargs:
                    raise UsageError(f"{subject} got both {name!r} and {spellings[name]!r}.")
                kwargs[spellings[name]] = kwargs.pop(name)
            elif name in droppable or (
                name in neutral_values and is_neutral(kwargs[name], neutral_values[name])
            ):
                del kwargs[name]
            # **kwargs may swallow an argument that the caller has declared as drifting.
            elif not parameters.takes_kwargs or name in neutral_values or name in known_releases:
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
