"""The arguments of a lookup in one kind of KV cache group."""

from dataclasses import dataclass
from typing import Any

from .prefix_installed import returns_more
from .specs import PREFIX_LOOKUP


@dataclass(frozen=True, kw_only=True)
class CacheQuery:
    """What a single-type manager's `find_longest_cache_hit` is asked, on any release."""

    block_hashes: Any
    """As in `Request.block_hashes`, even where the group's blocks are larger than those."""
    max_length: int
    kv_cache_group_ids: list[int]
    block_pool: Any
    block_size: int
    group_config: Any
    """The group's `kv_cache_spec` or, from 0.35, its `manager_config`."""
    alignment_tokens: int | None = None
    """The hit is a multiple of this. None stands for `tokens_per_block`."""
    drop_eagle_block: bool = False
    dcp_world_size: int = 1
    pcp_world_size: int = 1
    num_request_tokens: int | None = None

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
