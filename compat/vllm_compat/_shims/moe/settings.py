"""A MoE layer's settings, in one shape."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..._core.errors import UnsupportedError

if TYPE_CHECKING:
    from torch import Tensor

# Their whole behaviour follows from the settings. Any other router has logic of its own.
_PLAIN_ROUTERS = {"FusedTopKRouter", "FusedTopKBiasRouter", "GroupedTopKRouter"}
_PLAIN_ROUTERS |= {"CustomRoutingRouter", "CPURouter", "FusedMoERouterImpl"}
# Rare settings that change the result. Each is off when it is None or False.
_OPTIONS = (
    *("apply_router_weight_on_input", "has_bias", "swiglu_limit", "swiglu_alpha", "swiglu_beta"),
    *("activation_situ_beta", "activation_situ_linear_beta", "qat_activation_key"),
)


@dataclass(frozen=True, kw_only=True)
class MoESettings:
    """How one layer routes, and which of its experts this rank holds."""

    top_k: int
    renormalize: bool
    scoring_func: str
    use_grouped_topk: bool
    num_expert_group: int | None
    topk_group: int | None
    e_score_correction_bias: Tensor | None
    routed_scaling_factor: float
    """What `route` has to multiply the weights by. 1 where vLLM or the model does it."""
    custom_routing: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] | None
    """The model's own routing, from hidden states and logits to weights and ids."""
    activation: str
    logical_num_experts: int
    global_num_experts: int
    """The physical experts of all ranks, which include the redundant ones."""
    local_num_experts: int
    expert_map: Tensor | None
    """Each physical expert's index on this rank, or -1. None if every rank holds all of them."""
    num_ranks: int
    """How many ranks' outputs add up to the layer's."""
    options: Mapping[str, Any]
    """The rare settings that are on."""


def read_settings(layer: Any, config: Any, router: Any, num_logical: int) -> MoESettings:
    """`layer` holds the weights, and `config` is its `FusedMoEConfig`."""
    _refuse_own_logic(layer, router)
    is_grouped = bool(layer.use_grouped_topk)
    custom = None if is_grouped else layer.custom_routing_function

    def custom_routing(hidden_states: Tensor, router_logits: Tensor) -> tuple[Tensor, Tensor]:
        weights, ids = custom(  # type: ignore[misc]
            hidden_states=hidden_states,
            gating_output=router_logits,
            topk=layer.top_k,
            renormalize=layer.renormalize,
        )
        return weights, ids

    # vLLM's other routers ignore the factor, so a model that has them scales the output itself.
    is_scaled = is_grouped or (custom is None and layer.e_score_correction_bias is not None)
    factor = layer.routed_scaling_factor if is_scaled else None
    options = {name: getattr(layer, name, getattr(config, name, None)) for name in _OPTIONS}
    return MoESettings(
        top_k=layer.top_k,
        renormalize=layer.renormalize,
        scoring_func=layer.scoring_func,
        use_grouped_topk=is_grouped,
        num_expert_group=layer.num_expert_group,
        topk_group=layer.topk_group,
        e_score_correction_bias=layer.e_score_correction_bias,
        routed_scaling_factor=1.0 if factor is None else factor,
        custom_routing=custom and custom_routing,
        activation=getattr(layer.activation, "value", layer.activation),
        logical_num_experts=num_logical,
        global_num_experts=layer.global_num_experts,
        local_num_experts=layer.local_num_experts,
        expert_map=layer.expert_map,
        num_ranks=config.tp_size * config.ep_size,
        options={name: v for name, v in options.items() if v is not None and v is not False},
    )


def _refuse_own_logic(layer: Any, router: Any) -> None:
    manager = getattr(layer, "expert_map_manager", layer)
    features = {
        f"the router {type(router).__name__}": (
            router is not None and type(router).__name__ not in _PLAIN_ROUTERS
        ),
        "hash routing": any(
            getattr(router, name, None) is not None for name in ("_hash_indices_table", "bias_vl")
        ),
        "zero experts": getattr(layer, "zero_expert_num", 0),
        "fused shared experts": getattr(manager, "num_fused_shared_experts", 0),
        "expert substitution": type(layer).__name__ == "SubstitutedRoutedExperts",
    }
    if in_use := [name for name, is_used in features.items() if is_used]:
        raise UnsupportedError(f"MoESettings can't describe {', '.join(in_use)}.")
