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
    """Look up the longest prefix of some block hashes that every KV cache group has.

    Use it where you have hashes and no request, in place of the coordinator's method of this name.
    Its result gained a value in 0.26, and it takes `num_request_tokens` from 0.35. Earlier releases
    never read that number.

        hit = find_longest_cache_hit(self.kv_cache_manager.coordinator, block_hashes, 64)
    """
    PREFIX_LOOKUP.found()
    arguments = [block_hashes, max_cache_hit_length]
    if "num_request_tokens" in parameters(COORDINATOR, "find_longest_cache_hit").names:
        arguments.append(num_request_tokens)
    return CacheHit(*coordinator.find_longest_cache_hit(*arguments))
