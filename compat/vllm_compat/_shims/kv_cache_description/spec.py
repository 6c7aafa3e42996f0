"""What `describe_kv_cache` bridges."""

from ..._core.probes import import_first
from ..declaration import PlainSpelling, Shape, Shim


def detect() -> str:
    base = import_first("vllm.model_executor.layers.attention_layer_base:AttentionLayerBase")
    if hasattr(base, "get_kv_cache_config"):
        return "config"
    return "spec" if hasattr(base, "get_kv_cache_spec") else "by_hand"


SHIM = Shim(
    name="kv_cache_description",
    exports={"describe_kv_cache": "description", "kv_cache_layers": "description"},
    upstream=(
        "vllm.v1.worker.worker_base:WorkerBase.get_kv_cache_spec",
        "vllm.model_executor.layers.attention.attention:Attention.get_kv_cache_spec",
    ),
    remedy="Derive from vllm_compat.WorkerBase, or call vllm_compat.describe_kv_cache().",
    detect=detect,
    shapes=(
        Shape("by_hand", "<0.11.1", "bridged", "the worker builds each spec"),
        Shape("spec", ">=0.11.1,<0.35", "bridged", "`get_kv_cache_spec`"),
        Shape("config", ">=0.35", "native", "`get_kv_cache_config`"),
    ),
    plain=(
        PlainSpelling(
            ">=0.11.1,<0.35", "Call get_kv_cache_spec(vllm_config) on each attention layer."
        ),
        PlainSpelling(">=0.35", "Call vllm.v1.worker.gpu.attn_utils.get_kv_cache_layer_configs()."),
    ),
)
