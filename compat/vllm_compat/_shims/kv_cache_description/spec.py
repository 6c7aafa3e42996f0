"""What `describe_kv_cache` bridges."""

from ..._core.probes import has_attribute, import_first
from ..declaration import Compared, PlainSpelling, Shape, Shim, no_known_shape
from ..features import Feature


def detect() -> str:
    base = import_first("vllm.model_executor.layers.attention_layer_base:AttentionLayerBase")
    if hasattr(base, "get_kv_cache_config"):
        return "config"
    if hasattr(base, "get_kv_cache_spec"):
        return "spec"
    # The runner, which is slow to import, then looks up a spec's dtype in this table.
    if has_attribute("vllm.utils:STR_DTYPE_TO_TORCH_DTYPE"):
        return "by_hand"
    raise no_known_shape("a layer's description of its KV cache")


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
        Shape("by_hand", "<0.11.1", "bridged", "the model runner builds each spec"),
        Shape("spec", ">=0.11.1,<0.35", "bridged", "`get_kv_cache_spec`"),
        Shape("config", ">=0.35", "native", "`get_kv_cache_config`"),
    ),
    plain=(
        PlainSpelling(">=0.22,<0.35", "Call vllm.v1.worker.gpu.attn_utils.get_kv_cache_spec()."),
        PlainSpelling(">=0.35", "Call vllm.v1.worker.gpu.attn_utils.get_kv_cache_layer_configs()."),
    ),
    compared=(
        Compared(Feature.FULL_ATTENTION),
        Compared(Feature.SLIDING_WINDOW),
        Compared(Feature.CHUNKED_ATTENTION),
        Compared(Feature.MLA),
        Compared(Feature.STATE_SPACE),
        Compared(Feature.HYBRID),
        Compared(Feature.ENCODER_ONLY),
        Compared(Feature.CROSS_ATTENTION),
        Compared(Feature.KV_SHARING),
        Compared(Feature.QUANTISED_KV_CACHE),
        Compared(Feature.BACKEND_HOOKS, ">=0.24"),
        Compared(Feature.SPECULATIVE),
        Compared(Feature.TENSOR_PARALLEL),
        Compared(Feature.RUNNER_V1, "<0.34"),
        Compared(Feature.RUNNER_V2, ">=0.12"),
    ),
)
