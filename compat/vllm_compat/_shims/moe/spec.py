"""What `MoEMethod` bridges."""

from ..._bridges.resolving import resolve
from ..._core.probes import has_attribute, has_parameter
from ..declaration import BaseClass, Compared, Shape, Shim, no_known_shape
from ..features import Feature
from .understood import RECORDS, SWITCHES

_MOE = "vllm.model_executor.layers.fused_moe"
_RUNNER = f"{_MOE}.runner.moe_runner:MoERunner"


def detect() -> str:
    method = resolve(f"{_MOE}.fused_moe_method_base:FusedMoEMethodBase")
    is_monolithic = hasattr(method, "apply_monolithic")
    if has_parameter(method.apply_monolithic if is_monolithic else method.apply, "router_logits"):
        if is_monolithic and has_attribute(f"{_RUNNER}._fused_output_is_reduced"):
            return "runner"
        if has_attribute(f"{_MOE}.layer:FusedMoE.maybe_all_reduce_tensor_model_parallel"):
            return "monolithic" if is_monolithic else "apply"
    raise no_known_shape("the call of a MoE method, or the sum of its output")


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
    records=RECORDS,
    switches=SWITCHES,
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
