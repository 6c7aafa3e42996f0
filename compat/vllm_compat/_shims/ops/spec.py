"""What `register_ops` bridges."""

from ..._core.probes import import_first
from ..declaration import Compared, Shape, Shim
from ..features import Feature


def detect() -> str:
    module = import_first("vllm.model_executor.custom_op")
    return "pluggable_layer" if hasattr(module, "PluggableLayer") else "custom_op"


SHIM = Shim(
    name="ops",
    exports={"register_ops": "registration"},
    upstream=(
        "vllm.model_executor.custom_op:CustomOp.register_oot",
        "vllm.model_executor.custom_op:op_registry_oot",
        "vllm.model_executor.models.transformers.fusers.rms_norm:TPAwareRMSNorm",
    ),
    remedy="Call vllm_compat.register_ops(), which refuses a name that vLLM lacks.",
    detect=detect,
    shapes=(
        Shape("custom_op", "<0.15", "bridged", "`CustomOp` holds the registry"),
        Shape("pluggable_layer", ">=0.15", "bridged", "it is shared with `PluggableLayer`"),
    ),
    compared=(
        Compared(Feature.DEFAULTS),
        Compared(Feature.OP_SUBCLASSES),
        Compared(Feature.HARDWARE_AGNOSTIC, releases=">=0.28"),
        Compared(Feature.LORA),
    ),
)
