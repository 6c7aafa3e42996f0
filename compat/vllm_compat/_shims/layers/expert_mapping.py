"""Where a checkpoint's expert weights go."""

from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError
from ..._core.probes import has_parameter
from .specs import EXPERT_MAPPING

_LAYER = "vllm.model_executor.layers.fused_moe.layer"


def make_expert_params_mapping(
    model: Any,
    *,
    ckpt_gate_proj_name: str,
    ckpt_down_proj_name: str,
    ckpt_up_proj_name: str | None,
    num_experts: int,
    num_redundant_experts: int = 0,
    routed_experts_prefix: str = "routed_experts",
) -> list[tuple[str, str, int, str]]:
    """vLLM's rows of (parameter name, checkpoint name, physical expert id, shard id).

    Use it in a model's `load_weights`, in place of `FusedMoE.make_expert_params_mapping`, which
    takes the model from 0.14 and is a function from 0.20. The parameter names are this release's.
    Before 0.24 the layer itself holds the weights, so a prefix other than the default or "" raises
    `UnsupportedError`.

        rows = make_expert_params_mapping(
            self,
            ckpt_gate_proj_name="gate_proj",
            ckpt_down_proj_name="down_proj",
            ckpt_up_proj_name="up_proj",
            num_experts=8,
        )
    """
    if EXPERT_MAPPING.found() == "function":
        make = resolve(f"{_LAYER}:fused_moe_make_expert_params_mapping")
    else:
        make = resolve(f"{_LAYER}:FusedMoE.make_expert_params_mapping")
    leading = [] if EXPERT_MAPPING.found() == "method" else [model]
    newer = {}
    if has_parameter(make, "routed_experts_prefix"):
        newer["routed_experts_prefix"] = routed_experts_prefix
    elif routed_experts_prefix not in ("routed_experts", ""):  # the layer itself holds the weights
        raise UnsupportedError(
            f"This vLLM can't put expert weights under {routed_experts_prefix!r}."
        )
    rows = make(
        *leading,
        ckpt_gate_proj_name=ckpt_gate_proj_name,
        ckpt_down_proj_name=ckpt_down_proj_name,
        ckpt_up_proj_name=ckpt_up_proj_name,
        num_experts=num_experts,
        num_redundant_experts=num_redundant_experts,
        **newer,
    )
    return list(rows)
