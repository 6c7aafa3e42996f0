"""What `MoEMethod` bridges."""

from ..._bridges.resolving import resolve
from ..._core.probes import has_attribute
from ..declaration import BaseClass, Compared, Shape, Shim
from ..features import Feature

_MOE = "vllm.model_executor.layers.fused_moe"


def detect() -> str:
    if has_attribute(f"{_MOE}.runner.moe_runner:MoERunner._fused_output_is_reduced"):
        return "runner"
    method = resolve(f"{_MOE}.fused_moe_method_base:FusedMoEMethodBase")
    return "monolithic" if hasattr(method, "apply_monolithic") else "apply"


SHIM = Shim(
    name="moe",
    exports={
        "MoEMethod": "method",
        "QuantizedMoEMethod": "method",
        "MoEOutput": "method",
        "MoESettings": "settings",
    },
    upstream=(
        f"{_MOE}.fused_moe_method_base:FusedMoEMethodBase.apply",
        f"{_MOE}.fused_moe_method_base:FusedMoEMethodBase.apply_monolithic",
        f"{_MOE}.unquantized_fused_moe_method:UnquantizedFusedMoEMethod.apply",
        f"{_MOE}.layer:FusedMoE.maybe_all_reduce_tensor_model_parallel",
        f"{_MOE}.layer:FusedMoE.reduce_results",
        f"{_MOE}.shared_fused_moe:SharedFusedMoE",
    ),
    remedy="Write the routing and the experts on vllm_compat.MoEMethod.",
    detect=detect,
    shapes=(
        Shape("apply", "<0.15", "bridged", "`apply` gets the router's logits"),
        Shape("monolithic", ">=0.15,<0.20", "bridged", "`apply_monolithic` does"),
        Shape("runner", ">=0.20", "bridged", "`MoERunner` does the all-reduce"),
    ),
    compared=(
        Compared(Feature.DEFAULTS),
        Compared(Feature.TENSOR_PARALLEL),
        Compared(Feature.EXPERT_PARALLEL),
        Compared(Feature.DATA_PARALLEL),
        Compared(Feature.SEQUENCE_PARALLEL),
        Compared(Feature.CONTEXT_PARALLEL, releases=">=0.12"),
        Compared(Feature.PIPELINE_PARALLEL),
        Compared(Feature.REDUNDANT_EXPERTS),
        Compared(Feature.LORA, releases=">=0.11.1", refused=">=0.11.1"),
    ),
    bases=(
        BaseClass(
            "MoEMethod",
            f"{_MOE}.unquantized_fused_moe_method:UnquantizedFusedMoEMethod",
            adapted=(
                "route",
                "run_experts",
                "apply",
                "apply_monolithic",
                "get_fused_moe_quant_config",
            ),
        ),
        BaseClass(
            "QuantizedMoEMethod",
            f"{_MOE}.fused_moe_method_base:FusedMoEMethodBase",
            adapted=(
                "route",
                "run_experts",
                "apply",
                "apply_monolithic",
                "get_fused_moe_quant_config",
            ),
        ),
    ),
)
