"""What `make_expert_params_mapping` bridges."""

from ..._core.probes import has_attribute, has_parameter, import_first
from ..declaration import Compared, PlainSpelling, Shape, Shim
from ..features import Feature

_MOE = "vllm.model_executor.layers.fused_moe"


def detect() -> str:
    if has_attribute(f"{_MOE}.layer:fused_moe_make_expert_params_mapping"):
        return "function"
    method = import_first(f"{_MOE}.layer:FusedMoE.make_expert_params_mapping")
    return "model" if has_parameter(method, "model") else "method"


SHIM = Shim(
    name="expert_mapping",
    exports={"make_expert_params_mapping": "mapping"},
    upstream=(
        f"{_MOE}.layer:FusedMoE.make_expert_params_mapping",
        f"{_MOE}.layer:fused_moe_make_expert_params_mapping",
    ),
    remedy="Call vllm_compat.make_expert_params_mapping(model, ...).",
    detect=detect,
    shapes=(
        Shape("method", "<0.14", "bridged", "a method of `FusedMoE`"),
        Shape("model", ">=0.14,<0.20", "bridged", "it takes `model`"),
        Shape("function", ">=0.20", "native", "`fused_moe_make_expert_params_mapping`"),
    ),
    compared=(
        Compared(Feature.DEFAULTS),
        Compared(Feature.REDUNDANT_EXPERTS),
        Compared(Feature.LORA),
    ),
    plain=(
        PlainSpelling(
            ">=0.20", "Call fused_moe.layer.fused_moe_make_expert_params_mapping(model, ...)."
        ),
    ),
)
