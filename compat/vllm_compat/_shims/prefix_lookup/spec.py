"""What `get_computed_blocks` and the other prefix-cache lookups bridge."""

from ..._core.probes import has_attribute, has_parameter
from ..declaration import Compared, Shape, Shim, no_known_shape
from ..features import Feature
from ..understanding import Record, Switches

MANAGER = "vllm.v1.core.kv_cache_manager:KVCacheManager"
COORDINATOR = "vllm.v1.core.kv_cache_coordinator:KVCacheCoordinator"
GROUP_MANAGER = "vllm.v1.core.single_type_kv_cache_manager:SingleTypeKVCacheManager"
# Where a group's blocks live and travel. The query names its pool itself.
_PLACEMENT = ("host_resident", "enable_kv_transfer", "role")


def detect() -> str:
    lookup = f"{GROUP_MANAGER}.find_longest_cache_hit"
    is_uncounted = has_attribute(f"{MANAGER}.record_prefix_cache_stats")
    if is_uncounted and has_parameter(lookup, "manager_config"):
        return "configs"
    if is_uncounted and has_parameter(lookup, "kv_cache_spec"):
        return "uncounted"
    if has_parameter(MANAGER, "log_stats") and has_parameter(lookup, "kv_cache_spec"):
        # It came with the hits that end inside a block, whose length the blocks don't tell.
        has_lengths = has_attribute(f"{GROUP_MANAGER}.supports_fine_grained_hash_lookup")
        return "lengths" if has_lengths else "blocks"
    raise no_known_shape("a lookup in the prefix cache")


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
    records=(
        Record(
            "vllm.v1.kv_cache_interface:KVCacheGroupSpec",
            read=("kv_cache_spec",),
            # The query's own `drop_eagle_block` says what follows from a draft's group.
            irrelevant=("layer_names", "is_eagle_group", *_PLACEMENT),
        ),
        Record(
            "vllm.v1.kv_cache_interface:KVCacheGroup",
            read=("block_size", "manager_config"),
            # The query's own `dcp_world_size` says over how many ranks a block is split.
            irrelevant=("kv_cache_specs", "unprojected_specs", "dcp_sharded", *_PLACEMENT),
        ),
    ),
    switches=Switches(stands_in_for=(f"{MANAGER}.get_computed_blocks",)),
)
