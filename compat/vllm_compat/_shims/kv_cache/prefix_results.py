"""What a lookup finds. Both are tuples, so they unpack as vLLM's newest results do."""

from typing import Any, NamedTuple


class ComputedBlocks(NamedTuple):
    """The cached prefix of a request, as `get_computed_blocks` gives it.

    Use its names in place of unpacking vLLM's result, which has two values before 0.26 and three
    since.

        hit = get_computed_blocks(self.kv_cache_manager, request)
        num_new_tokens = request.num_tokens - hit.num_tokens
        self.kv_cache_manager.allocate_slots(request, num_new_tokens, hit.num_tokens, hit.blocks)
    """

    blocks: Any
    """vLLM's `KVCacheBlocks`, for `allocate_slots`."""
    num_tokens: int
    """The tokens that those blocks hold of the request."""
    shared_prefix_boundary: int = 0
    """Where a longer prefix ends that only some groups have cached, or 0. From 0.26."""


class CacheHit(NamedTuple):
    """The cached prefix of a list of block hashes.

    `find_longest_cache_hit` and `find_group_cache_hit` give one. Use it as the result of your own
    lookup under `cache_lookup_override`. Before 0.26, a single-type manager's hit that ends inside
    a block raises `UnsupportedError`.

        from vllm.v1.core.single_type_kv_cache_manager import FullAttentionManager

        class NeverHits(FullAttentionManager):
            @cache_lookup_override
            @classmethod
            def find_longest_cache_hit(cls, query):
                return CacheHit(tuple([] for _ in query.kv_cache_group_ids), num_tokens=0)
    """

    blocks: tuple[list[Any], ...]
    """The blocks of each KV cache group that was searched."""
    num_tokens: int
    """The length of the prefix."""
    num_uncached_tokens: int = 0
    """The further tokens that only some groups have cached. From 0.26."""
