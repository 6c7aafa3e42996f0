"""The arguments of a lookup in one kind of KV cache group."""

from dataclasses import dataclass
from typing import Any

from .prefix_installed import returns_more
from .specs import PREFIX_LOOKUP


@dataclass(frozen=True, kw_only=True)
class CacheQuery:
    """What a single-type manager's `find_longest_cache_hit` is asked, on any release.

    Use `for_group` to build one for `find_group_cache_hit`. An override under
    `cache_lookup_override` gets one, and may change it with `dataclasses.replace`. An optional
    field that this release lacks raises `UnsupportedError` in the lookup, unless it holds its
    default.

        query = CacheQuery.for_group(
            self.kv_cache_config.kv_cache_groups[0],
            block_hashes=request.block_hashes,
            max_length=request.num_tokens - 1,
            kv_cache_group_ids=[0],
            block_pool=self.block_pool,
        )
    """

    block_hashes: Any
    """As in `Request.block_hashes`, even where the group's blocks are larger than those."""
    max_length: int
    """The most tokens that the hit may have."""
    kv_cache_group_ids: list[int]
    """The groups to search, all of this manager's kind."""
    block_pool: Any
    """vLLM's `BlockPool`, which holds the cached blocks."""
    block_size: int
    """The tokens in one of the group's blocks, on one rank."""
    group_config: Any
    """The group's `kv_cache_spec` or, from 0.35, its `manager_config`."""
    alignment_tokens: int | None = None
    """The hit is a multiple of this. None stands for `tokens_per_block`."""
    drop_eagle_block: bool = False
    """Leave the hit's last block out, for EAGLE to compute again. Before 0.35."""
    dcp_world_size: int = 1
    """The ranks of decode context parallelism."""
    pcp_world_size: int = 1
    """The ranks of prefill context parallelism. From 0.12, and before 0.35."""
    num_request_tokens: int | None = None
    """The length of the whole request. It is read from 0.35."""

    @classmethod
    def for_group(cls, kv_cache_group: Any, **fields: Any) -> "CacheQuery":
        """With the `block_size` and `group_config` of one of `KVCacheConfig.kv_cache_groups`."""
        PREFIX_LOOKUP.check(kv_cache_group)
        if PREFIX_LOOKUP.found() == "configs":
            size, config = kv_cache_group.block_size, kv_cache_group.manager_config
        else:
            size, config = kv_cache_group.kv_cache_spec.block_size, kv_cache_group.kv_cache_spec
        return cls(block_size=size, group_config=config, **fields)

    @property
    def tokens_per_block(self) -> int:
        """Over all the ranks of context parallelism."""
        if returns_more():  # from 0.26, prefill context parallelism doesn't split a block
            return self.block_size * self.dcp_world_size
        return self.block_size * self.dcp_world_size * self.pcp_world_size
