"""What `RMSNormGated` bridges."""

from ..._core.probes import has_parameter, import_first, mentions
from ..declaration import BaseClass, Compared, PlainSpelling, Shape, Shim
from ..features import Feature


def detect() -> str:
    layer = import_first("vllm.model_executor.layers.layernorm:RMSNormGated", default=None)
    if layer is None:
        return "absent"
    if not has_parameter(layer, "activation"):
        return "silu_only"
    return "honoured" if mentions(layer.forward_native, "activation") else "ignored"


SHIM = Shim(
    name="rms_norm_gated",
    exports={"RMSNormGated": "layer"},
    upstream=("vllm.model_executor.layers.layernorm:RMSNormGated",),
    remedy="Derive from vllm_compat.RMSNormGated.",
    detect=detect,
    shapes=(
        Shape("absent", "<0.11.1", "unavailable", "no such layer"),
        Shape("silu_only", ">=0.11.1,<0.17", "bridged", "no `activation` argument"),
        Shape("ignored", ">=0.17,<0.20", "bridged", "`forward_native` ignores `activation`"),
        Shape("honoured", ">=0.20", "native", "`activation` is honoured"),
    ),
    plain=(
        PlainSpelling(">=0.20", "Derive from vllm.model_executor.layers.layernorm.RMSNormGated."),
    ),
    bases=(
        BaseClass(
            "RMSNormGated",
            "vllm.model_executor.layers.layernorm:RMSNormGated",
            adapted=("__init__", "activation"),
        ),
    ),
    compared=(Compared(Feature.DEFAULTS, releases=">=0.11.1"),),
)
