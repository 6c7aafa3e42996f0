"""What `get_computed_blocks` and the other prefix-cache lookups bridge."""

from ..._core.probes import has_attribute, has_parameter
from ..declaration import Compared, Shape, Shim
from ..features import Feature

MANAGER = "vllm.v1.core.kv_cache_manager:KVCacheManager"
COORDINATOR = "vllm.v1.core.kv_cache_coordinator:KVCacheCoordinator"
GROUP_MANAGER = "vllm.v1.core.single_type_kv_cache_manager:SingleTypeKVCacheManager"


def detect() -> str:
    if has_parameter(f"{GROUP_MANAGER}.find_longest_cache_hit", "manager_config"):
        return "configs"
    if has_attribute(f"{MANAGER}.record_prefix_cache_stats"):
        return "uncounted"
    # It came with the hits that end inside a block, whose length the blocks don't tell.
    has_lengths = has_attribute(f"{GROUP_MANAGER}.supports_fine_grained_hash_lookup")
    return "lengths" if has_lengths else "blocks"


SHIM = Shim(
    name="prefix_lookup",
    exports={
        "get_computed_blocks": "requests",
        "record_prefix_cache_stats": "requests",
        "find_longest_cache_hit": "coordinators",
        "find_group_cache_hit": "groups",
        "cache_lookup_override": "overrides",
        "ComputedBlocks": "results",
        "CacheHit": "results",
        "CacheQuery": "query",
    },
    upstream=(
        f"{MANAGER}.get_computed_blocks",
        f"{MANAGER}.record_prefix_cache_stats",
        f"{COORDINATOR}.find_longest_cache_hit",
        f"{GROUP_MANAGER}.find_longest_cache_hit",
    ),
    remedy=(
        "Call vllm_compat.get_computed_blocks(), find_longest_cache_hit() or "
        "find_group_cache_hit(), and put @vllm_compat.cache_lookup_override on an override."
    ),
    detect=detect,
    shapes=(
        Shape("blocks", "<0.26", "bridged", "a hit is whole blocks, and each lookup is counted"),
        Shape("lengths", ">=0.26,<0.27", "bridged", "each result has one more value"),
        Shape("uncounted", ">=0.27,<0.35", "bridged", "the scheduler counts the lookups"),
        Shape("configs", ">=0.35", "bridged", "`manager_config` replaces the spec"),
    ),
    compared=(
        Compared(Feature.FULL_ATTENTION),
        Compared(Feature.SLIDING_WINDOW),
        Compared(Feature.SPECULATIVE),
        Compared(Feature.CONTEXT_PARALLEL),
    ),
)
