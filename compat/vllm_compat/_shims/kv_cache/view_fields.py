"""What `view_kv_cache` makes of each field of the KV cache's description."""

from ..common.understanding import Record
from . import field_groups as cache

# Such a group's blocks are counted apart from `num_blocks`.
_OTHER_POOL = ("host_resident",)

RECORDS = (
    Record(
        f"{cache.INTERFACE}:KVCacheConfig",
        read=("num_blocks", "kv_cache_groups"),
        irrelevant=cache.PLANNING,  # the tensor's own strides say where its blocks lie
    ),
    Record(
        f"{cache.INTERFACE}:KVCacheGroupSpec",
        read=("layer_names", "kv_cache_spec"),
        irrelevant=("role", *cache.GROUP_PURPOSE),
        refused=_OTHER_POOL,
    ),
    Record(
        f"{cache.INTERFACE}:KVCacheGroup",
        read=("kv_cache_specs",),
        irrelevant=("manager_config", "block_size", "dcp_sharded", "role", *cache.GROUP_PURPOSE),
        refused=_OTHER_POOL,
    ),
    Record(
        f"{cache.INTERFACE}:AttentionSpec",
        read=("block_size", *cache.PAGE_SIZES),
        passed_on=cache.PAGE_PACKING,  # they show in the shape that vLLM or the backend gives
        irrelevant=(*cache.PAGE_PLACEMENT, *cache.LAYER_PURPOSE, *cache.REACH),
        refused=cache.PAGE_COMPRESSION,
    ),
)
