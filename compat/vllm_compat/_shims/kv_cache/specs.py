"""What the KV cache's shims bridge."""

from ..._bridges.resolving import resolve
from ..._core.probes import has_attribute, has_parameter, mentions
from ..common.declaration import PlainSpelling, Shape, Shim, no_known_shape
from ..common.lookups import exists
from ..common.understanding import Record, Switches
from .view_fields import RECORDS


def _detect_kv_cache_description() -> str:
    base = resolve("vllm.model_executor.layers.attention_layer_base:AttentionLayerBase")
    if hasattr(base, "get_kv_cache_config"):
        return "config"
    if hasattr(base, "get_kv_cache_spec"):
        return "spec"
    # The runner, which is slow to import, then looks up a spec's dtype in this table.
    if has_attribute("vllm.utils:STR_DTYPE_TO_TORCH_DTYPE"):
        return "by_hand"
    raise no_known_shape("a layer's description of its KV cache")


KV_CACHE_DESCRIPTION = Shim(
    name="kv_cache_description",
    exports={"describe_kv_cache": "description", "kv_cache_layers": "description"},
    upstream=(
        "vllm.v1.worker.worker_base:WorkerBase.get_kv_cache_spec",
        "vllm.model_executor.layers.attention.attention:Attention.get_kv_cache_spec",
    ),
    remedy="Derive from vllm_compat.WorkerBase, or call vllm_compat.describe_kv_cache().",
    detect=_detect_kv_cache_description,
    shapes=(
        Shape("by_hand", "<0.11.1", "bridged", "the model runner builds each spec"),
        Shape("spec", ">=0.11.1,<0.35", "bridged", "`get_kv_cache_spec`"),
        Shape("config", ">=0.35", "native", "`get_kv_cache_config`"),
    ),
    plain=(
        PlainSpelling(">=0.22,<0.35", "Call vllm.v1.worker.gpu.attn_utils.get_kv_cache_spec()."),
        PlainSpelling(">=0.35", "Call vllm.v1.worker.gpu.attn_utils.get_kv_cache_layer_configs()."),
    ),
)


def _detect_own_kv_cache() -> str:
    worker = resolve("vllm.v1.worker.worker_base:WorkerBase")
    names_layouts = hasattr(worker, "get_supported_kv_cache_layouts")
    if hasattr(worker, "get_kv_cache_layer_configs") and names_layouts:
        return "managers"
    if hasattr(worker, "get_kv_cache_spec"):
        return "layouts" if names_layouts else "specs"
    raise no_known_shape("a worker's description of its KV cache")


OWN_KV_CACHE = Shim(
    name="own_kv_cache",
    exports={"describe_own_kv_cache": "own_description", "default_kv_cache_layouts": "own_layouts"},
    upstream=(
        "vllm.v1.kv_cache_interface:FullAttentionSpec",
        "vllm.v1.kv_cache_interface:SlidingWindowSpec",
        "vllm.v1.worker.worker_base:WorkerBase.get_supported_kv_cache_layouts",
    ),
    remedy=(
        "To describe a KV cache from its sizes, derive from vllm_compat.WorkerBase and return "
        "vllm_compat.describe_own_kv_cache() from get_kv_cache_spec."
    ),
    detect=_detect_own_kv_cache,
    shapes=(
        Shape("specs", "<0.29", "bridged", "a class of spec for each kind of attention"),
        Shape("layouts", ">=0.29,<0.35", "bridged", "and the worker names its layouts"),
        Shape("managers", ">=0.35", "bridged", "one class of spec, and a manager for each kind"),
    ),
)


def _detect_kv_cache_binding() -> str:
    layer = resolve("vllm.attention.layer:Attention")
    if hasattr(layer, "bind_kv_cache"):
        return "method"
    if not mentions(layer.__init__, "kv_cache"):
        raise no_known_shape("an attention layer's hold on its KV cache")
    # Only a worker can build a layer. Its constructor makes one placeholder for each stage.
    return "list" if mentions(layer.__init__, "pipeline_parallel_size") else "tensor"


KV_CACHE_BINDING = Shim(
    name="kv_cache_binding",
    exports={"bind_kv_cache": "binding"},
    upstream=("vllm.model_executor.layers.attention.attention:Attention.kv_cache",),
    remedy="Call vllm_compat.bind_kv_cache(layer=..., cache=...).",
    detect=_detect_kv_cache_binding,
    shapes=(
        Shape("list", "<0.19", "bridged", "a list of one tensor per virtual engine"),
        Shape("tensor", ">=0.19,<0.27", "native", "a tensor"),
        Shape("method", ">=0.27", "native", "each layer's `bind_kv_cache`"),
    ),
    plain=(
        PlainSpelling("<0.19", "layer.kv_cache = [cache]"),
        PlainSpelling(">=0.19,<0.27", "layer.kv_cache = cache"),
        PlainSpelling(">=0.27", "layer.bind_kv_cache(cache)"),
    ),
    switches=Switches(stands_in_for=("vllm.v1.worker.utils:bind_kv_cache",)),
)


STANDARD_SHAPE = "vllm.v1.kv_cache_interface:compute_layer_kv_cache_shape_bytes"


def _detect_kv_cache_view() -> str:
    if exists(STANDARD_SHAPE):
        return "standard"
    if hasattr(resolve("vllm.v1.attention.backend:AttentionBackend"), "get_kv_cache_shape"):
        return "by_backend"
    raise no_known_shape("the function that gives a KV cache's shape")


KV_CACHE_VIEW = Shim(
    name="kv_cache_view",
    exports={"view_kv_cache": "viewing", "KVCacheView": "view", "KVCacheAxes": "view_axes"},
    upstream=("vllm.v1.attention.backend:AttentionBackend.get_kv_cache_shape", STANDARD_SHAPE),
    remedy="To find the axes of a layer's KV cache, call vllm_compat.view_kv_cache().",
    detect=_detect_kv_cache_view,
    shapes=(
        Shape("by_backend", "<0.29", "bridged", "each attention backend has its own shape"),
        Shape("standard", ">=0.29", "bridged", "blocks, heads, tokens and contents"),
    ),
    records=RECORDS,
)


MANAGER = "vllm.v1.core.kv_cache_manager:KVCacheManager"
COORDINATOR = "vllm.v1.core.kv_cache_coordinator:KVCacheCoordinator"
GROUP_MANAGER = "vllm.v1.core.single_type_kv_cache_manager:SingleTypeKVCacheManager"
# Where a group's blocks live and travel. The query names its pool itself.
_PLACEMENT = ("host_resident", "enable_kv_transfer", "role")


def _detect_prefix_lookup() -> str:
    lookup = resolve(f"{GROUP_MANAGER}.find_longest_cache_hit")
    is_uncounted = exists(f"{MANAGER}.record_prefix_cache_stats")
    if is_uncounted and has_parameter(lookup, "manager_config"):
        return "configs"
    if is_uncounted and has_parameter(lookup, "kv_cache_spec"):
        return "uncounted"
    if has_parameter(resolve(MANAGER), "log_stats") and has_parameter(lookup, "kv_cache_spec"):
        # It came with the hits that end inside a block, whose length the blocks don't tell.
        has_lengths = exists(f"{GROUP_MANAGER}.supports_fine_grained_hash_lookup")
        return "lengths" if has_lengths else "blocks"
    raise no_known_shape("a lookup in the prefix cache")


PREFIX_LOOKUP = Shim(
    name="prefix_lookup",
    exports={
        "get_computed_blocks": "prefix_requests",
        "record_prefix_cache_stats": "prefix_requests",
        "find_longest_cache_hit": "prefix_coordinators",
        "find_group_cache_hit": "prefix_groups",
        "cache_lookup_override": "prefix_overrides",
        "ComputedBlocks": "prefix_results",
        "CacheHit": "prefix_results",
        "CacheQuery": "prefix_query",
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
    detect=_detect_prefix_lookup,
    shapes=(
        Shape("blocks", "<0.26", "bridged", "a hit is whole blocks, and each lookup is counted"),
        Shape("lengths", ">=0.26,<0.27", "bridged", "each result has one more value"),
        Shape("uncounted", ">=0.27,<0.35", "bridged", "the scheduler counts the lookups"),
        Shape("configs", ">=0.35", "bridged", "`manager_config` replaces the spec"),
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
