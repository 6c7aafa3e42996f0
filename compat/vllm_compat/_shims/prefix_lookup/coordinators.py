"""Look up a prefix in all the KV cache groups."""

from typing import Any

from .installed import parameters
from .results import CacheHit
from .spec import COORDINATOR, SHIM


def find_longest_cache_hit(
    coordinator: Any,
    block_hashes: Any,
    max_cache_hit_length: int,
    num_request_tokens: int | None = None,
) -> CacheHit:
    """The longest prefix that every group has. Releases before 0.35 never read the last number."""
    SHIM.found()
    arguments = [block_hashes, max_cache_hit_length]
    if "num_request_tokens" in parameters(COORDINATOR, "find_longest_cache_hit").names:
        arguments.append(num_request_tokens)
    return CacheHit(*coordinator.find_longest_cache_hit(*arguments))
