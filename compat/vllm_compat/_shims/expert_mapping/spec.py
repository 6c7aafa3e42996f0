"""What `make_expert_params_mapping` bridges."""

from ..._core.probes import has_parameter, import_first
from ..._core.signatures import Parameters
from ..declaration import Compared, PlainSpelling, Shape, Shim, no_known_shape
from ..features import Feature

_MOE = "vllm.model_executor.layers.fused_moe"


def detect() -> str:
    function = f"{_MOE}.layer:fused_moe_make_expert_params_mapping"
    if has_parameter(function, "model") and has_parameter(function, "ckpt_gate_proj_name"):
        return "function"
    method = import_first(f"{_MOE}.layer:FusedMoE.make_expert_params_mapping", default=None)
    if method is not None:
        first = Parameters.of(method).positional[:1]
        if "model" in first:
            return "model"
        if "ckpt_gate_proj_name" in first:
            return "method"
    raise no_known_shape("the mapping of expert weights")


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
