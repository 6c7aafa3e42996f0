"""What `attention_selector` bridges."""

from ..._core.probes import has_parameter, import_first
from ..declaration import Compared, PlainSpelling, Shape, Shim
from ..features import Feature


def detect() -> str:
    hook = import_first("vllm.platforms.interface:Platform.get_attn_backend_cls")
    if not has_parameter(hook, "attn_selector_config"):
        return "loose"
    return "num_heads" if has_parameter(hook, "num_heads") else "config"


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
)
