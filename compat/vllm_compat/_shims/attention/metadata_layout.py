"""What a class of attention metadata holds, and how each of its arrays is cut."""

import dataclasses
import functools
import inspect

from ..._bridges.hints import name_set
from ..._core.errors import UsageError
from ..._core.version import constant_for_dynamo
from .specs import ATTENTION_METADATA, CUTS

DECLARATIONS = ("per_request", "per_token", "unsliced")
_LENGTHS = ("seq_lens_cpu", "_seq_lens_cpu")
_COMPUTED = ("num_computed_tokens_cpu", "_num_computed_tokens_cpu")

Names = tuple[str, ...]

# The public functions give only strings and plain tuples, which torch.compile takes as constants.


@constant_for_dynamo
def placement(cls: type, given: Names) -> tuple[Names, Names, Names, bool]:
    """The given fields that `cls` lacks; its fields still to fill with the CPU lengths, and with
    the computed tokens; and whether it has the upper bound."""
    return _placement(cls, given)


@constant_for_dynamo
def has_field(cls: type, name: str) -> bool:
    return name in _fields(cls)


@constant_for_dynamo
def members_of(cls: type) -> Names:
    """Its fields and its slots."""
    return _members(cls)


@constant_for_dynamo
def cut_of(cls: type, name: str) -> str | None:
    return _cuts(cls).get(name)


@functools.cache
def _placement(cls: type, given: Names) -> tuple[Names, Names, Names, bool]:
    taken = _fields(cls)
    unfilled = taken.difference(given)
    return (
        tuple(name for name in given if name not in taken),
        tuple(unfilled.intersection(_LENGTHS)),
        tuple(unfilled.intersection(_COMPUTED)),
        "seq_lens_cpu_upper_bound" in taken,
    )


@functools.cache
def _fields(cls: type) -> frozenset[str]:
    if not any(base.__name__ == "CommonAttentionMetadata" for base in cls.__mro__):
        raise UsageError(f"{cls.__qualname__} doesn't derive from CommonAttentionMetadata.")
    ATTENTION_METADATA.found()
    return frozenset(field.name for field in dataclasses.fields(cls))


@functools.cache
def _members(cls: type) -> Names:
    members = (member for base in cls.__mro__ for member in vars(base).values())
    slots = {member.__name__ for member in members if inspect.ismemberdescriptor(member)}
    return tuple(sorted(_fields(cls) | slots))


@functools.cache
def _cuts(cls: type) -> dict[str, str]:
    cuts = dict(CUTS)
    for base in reversed(cls.__mro__):
        for name, member in vars(base).items():
            if isinstance(member, functools.cached_property):
                cuts[name] = "cached_property"
        for cut in DECLARATIONS:
            cuts.update(dict.fromkeys(name_set(vars(base).get(cut, ())), cut))
    return cuts
