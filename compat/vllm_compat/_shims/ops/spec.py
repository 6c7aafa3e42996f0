"""What `register_ops` bridges."""

from ..._core.probes import has_attribute
from ..declaration import Compared, Shape, Shim, no_known_shape
from ..features import Feature


def detect() -> str:
    module = "vllm.model_executor.custom_op"
    if has_attribute(f"{module}:CustomOp.register_oot"):
        if has_attribute(f"{module}:CustomOp.op_registry_oot"):
            return "custom_op"
        shared = ("op_registry_oot", "PluggableLayer.register_oot")
        if all(has_attribute(f"{module}:{name}") for name in shared):
            return "pluggable_layer"
    raise no_known_shape("the registry of op overrides")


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
