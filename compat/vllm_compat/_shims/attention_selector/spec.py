"""What `attention_selector` bridges."""

from ..._core.probes import has_parameter, import_first
from ..declaration import Compared, PlainSpelling, Shape, Shim, no_known_shape
from ..features import Feature
from ..understanding import Record


def detect() -> str:
    hook = import_first("vllm.platforms.interface:Platform.get_attn_backend_cls")
    if has_parameter(hook, "attn_selector_config"):
        return "num_heads" if has_parameter(hook, "num_heads") else "config"
    if has_parameter(hook, "head_size"):
        return "loose"
    raise no_known_shape("Platform.get_attn_backend_cls")


SHIM = Shim(
    name="attention_selector",
    exports={"attention_selector": "selector", "AttentionRequest": "selector"},
    upstream=("vllm.platforms.interface:Platform.get_attn_backend_cls",),
    remedy="Decorate it with vllm_compat.attention_selector.",
    detect=detect,
    shapes=(
        Shape("loose", "<0.13", "bridged", "loose arguments"),
        Shape("config", ">=0.13,<0.17", "bridged", "`attn_selector_config`"),
        Shape("num_heads", ">=0.17", "native", "`attn_selector_config` and `num_heads`"),
    ),
    plain=(
        PlainSpelling(
            ">=0.17", "Take (cls, selected_backend, attn_selector_config, num_heads=None)."
        ),
    ),
    compared=(
        Compared(Feature.FULL_ATTENTION),
        Compared(Feature.SLIDING_WINDOW),
        Compared(Feature.MLA),
        Compared(Feature.ENCODER_ONLY),
        Compared(Feature.QUANTISED_KV_CACHE),
    ),
    records=(
        Record(
            "vllm.v1.attention.selector:AttentionSelectorConfig",
            read=("head_size", "dtype", "kv_cache_dtype", "block_size", "attn_type"),
            passed_on=(  # as the request's features
                *("use_mla", "has_sink", "use_sparse", "use_mm_prefix", "use_non_causal"),
                *("use_per_head_quant_scales", "use_batch_invariant", "use_kv_connector"),
                *("has_sliding_window", "use_pcp", "use_dcp", "use_adaptive_verification"),
                *("use_rswa", "use_hisparse"),
            ),
        ),
    ),
)
