"""What `view_kv_cache` bridges."""

from ..._bridges.resolving import resolve
from ..._core.probes import has_attribute
from ..declaration import Compared, Shape, Shim, no_known_shape
from ..features import Feature
from .records import RECORDS

STANDARD_SHAPE = "vllm.v1.kv_cache_interface:compute_layer_kv_cache_shape_bytes"


def detect() -> str:
    if has_attribute(STANDARD_SHAPE):
        return "standard"
    if hasattr(resolve("vllm.v1.attention.backend:AttentionBackend"), "get_kv_cache_shape"):
        return "by_backend"
    raise no_known_shape("the function that gives a KV cache's shape")


SHIM = Shim(
    name="kv_cache_view",
    exports={"view_kv_cache": "viewing", "KVCacheView": "view", "KVCacheAxes": "axes"},
    upstream=("vllm.v1.attention.backend:AttentionBackend.get_kv_cache_shape", STANDARD_SHAPE),
    remedy="To find the axes of a layer's KV cache, call vllm_compat.view_kv_cache().",
    detect=detect,
    shapes=(
        Shape("by_backend", "<0.29", "bridged", "each attention backend has its own shape"),
        Shape("standard", ">=0.29", "bridged", "blocks, heads, tokens and contents"),
    ),
    compared=(
        Compared(Feature.FULL_ATTENTION),
        Compared(Feature.MLA),
        Compared(Feature.QUANTISED_KV_CACHE),
        Compared(Feature.SPLIT_BLOCKS, ">=0.11.1"),
        Compared(Feature.KERNEL_ORDER, refused=">=0.11"),
        Compared(Feature.STATE_SPACE, refused=">=0.11"),
    ),
    records=RECORDS,
)
