"""What `RMSNormGated` bridges."""

from ..._core.probes import has_parameter, import_first, mentions, module_exists
from ..declaration import BaseClass, Compared, PlainSpelling, Shape, Shim, no_known_shape
from ..features import Feature
from ..understanding import Switches

_LAYER = "vllm.model_executor.layers.layernorm:RMSNormGated"


def detect() -> str:
    layer = import_first(_LAYER, default=None)
    if layer is None:
        # Its forerunner, which was no op, stood beside its kernel.
        if module_exists("vllm.model_executor.layers.fla.ops.layernorm_guard"):
            return "absent"
    elif has_parameter(layer, "activation") and mentions(layer.forward_native, "activation"):
        return "honoured"
    elif mentions(layer.forward_native, "silu"):
        return "ignored" if has_parameter(layer, "activation") else "silu_only"
    raise no_known_shape("RMSNormGated")


SHIM = Shim(
    name="rms_norm_gated",
    exports={"RMSNormGated": "layer"},
    upstream=(_LAYER,),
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
            _LAYER,
            adapted=("__init__", "activation"),
        ),
    ),
    compared=(Compared(Feature.DEFAULTS, releases=">=0.11.1"),),
    switches=Switches(stands_in_for=(_LAYER,)),
)
