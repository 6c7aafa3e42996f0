"""Look up a prefix in all the KV cache groups."""

from typing import Any

from .prefix_installed import parameters
from .prefix_results import CacheHit
from .specs import COORDINATOR, PREFIX_LOOKUP


def find_longest_cache_hit(
    coordinator: Any,
    block_hashes: Any,
    max_cache_hit_length: int,
    num_request_tokens: int | None = None,
) -> CacheHit:
    """The longest prefix that every group has. Releases before 0.35 never read the last number."""
    PREFIX_LOOKUP.found()
    arguments = [block_hashes, max_cache_hit_length]
    if "num_request_tokens" in parameters(COORDINATOR, "find_longest_cache_hit").names:
        arguments.append(num_request_tokens)
    return CacheHit(*coordinator.find_longest_cache_hit(*arguments))
