"""What a lookup finds. Both are tuples, so they unpack as vLLM's newest results do."""

from typing import Any, NamedTuple


class ComputedBlocks(NamedTuple):
    """The cached prefix of a request."""

    blocks: Any
    """vLLM's `KVCacheBlocks`, for `allocate_slots`."""
    num_tokens: int
    shared_prefix_boundary: int = 0
    """Where a longer prefix ends that only some groups have cached, or 0. From 0.26."""


class CacheHit(NamedTuple):
    """The cached prefix of a list of block hashes."""

    blocks: tuple[list[Any], ...]
    """The blocks of each KV cache group that was searched."""
    num_tokens: int
    num_uncached_tokens: int = 0
    """The further tokens that only some groups have cached. From 0.26."""
