"""What `MoEMethod` bridges."""

from ..._core.probes import has_attribute
from ..._index.resolving import resolve
from ..declaration import BaseClass, Shape, Shim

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
