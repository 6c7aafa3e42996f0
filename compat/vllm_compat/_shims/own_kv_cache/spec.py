"""What `describe_own_kv_cache` bridges."""

from ..._core.probes import import_first
from ..declaration import Compared, Shape, Shim, no_known_shape
from ..features import Feature


def detect() -> str:
    worker = import_first("vllm.v1.worker.worker_base:WorkerBase")
    names_layouts = hasattr(worker, "get_supported_kv_cache_layouts")
    if hasattr(worker, "get_kv_cache_layer_configs") and names_layouts:
        return "managers"
    if hasattr(worker, "get_kv_cache_spec"):
        return "layouts" if names_layouts else "specs"
    raise no_known_shape("a worker's description of its KV cache")


SHIM = Shim(
    name="own_kv_cache",
    exports={"describe_own_kv_cache": "description", "default_kv_cache_layouts": "layouts"},
    upstream=(
        "vllm.v1.kv_cache_interface:FullAttentionSpec",
        "vllm.v1.kv_cache_interface:SlidingWindowSpec",
        "vllm.v1.worker.worker_base:WorkerBase.get_supported_kv_cache_layouts",
    ),
    remedy=(
        "To describe a KV cache from its sizes, derive from vllm_compat.WorkerBase and return "
        "vllm_compat.describe_own_kv_cache() from get_kv_cache_spec."
    ),
    detect=detect,
    shapes=(
        Shape("specs", "<0.29", "bridged", "a class of spec for each kind of attention"),
        Shape("layouts", ">=0.29,<0.35", "bridged", "and the worker names its layouts"),
        Shape("managers", ">=0.35", "bridged", "one class of spec, and a manager for each kind"),
    ),
    compared=(Compared(Feature.FULL_ATTENTION), Compared(Feature.SLIDING_WINDOW)),
)
