"""What the installed lookups take and return."""

import functools

from ..._bridges.resolving import resolve
from ..._core.signatures import Parameters
from .specs import PREFIX_LOOKUP


@functools.cache
def parameters(owner: str, method: str) -> Parameters:
    """Those of vLLM's own method, without `self`."""
    function = vars(resolve(owner))[method]
    return Parameters.of(getattr(function, "__func__", function), skip_first=True)


def returns_more() -> bool:
    return PREFIX_LOOKUP.found() != "blocks"


def counts_each_lookup() -> bool:
    return PREFIX_LOOKUP.found() in ("blocks", "lengths")
