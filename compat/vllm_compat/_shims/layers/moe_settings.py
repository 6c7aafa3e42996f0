"""A MoE layer's settings, in one shape."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..._core.errors import UnsupportedError
from ..._core.probes import has_field, import_first
from ..common.declaration import no_known_shape
from ..common.lookups import find
from .moe_routing import has_own_settings, read_rule
from .specs import MOE

if TYPE_CHECKING:
    from torch import Tensor

# Rare settings that change the result. Each is off when it is None or False.
_OPTIONS = (
    *("apply_router_weight_on_input", "has_bias", "swiglu_limit", "swiglu_alpha", "swiglu_beta"),
    *("activation_situ_beta", "activation_situ_linear_beta", "qat_activation_key"),
)
_RETURN_EXPERTS = "enable_return_routed_experts"
_CONFIGS = (find("vllm.config.aux_output:AuxOutputConfig"), find("vllm.config.model:ModelConfig"))
_KNOWS_RETURN_EXPERTS = any(has_field(config, _RETURN_EXPERTS) for config in _CONFIGS if config)


@dataclass(frozen=True, kw_only=True)
class MoESettings:
    """How one layer routes, and which of its experts this rank holds.

    `route` and `run_experts` get one. Use it in place of the layer's attributes, which have moved
    among the layer, its router and its config. It says what this release's router would do, which
    isn't always what the model asked for.

        def my_router(hidden_states, router_logits, settings):
            if settings.custom_routing:
                return settings.custom_routing(hidden_states, router_logits)
            is_plain = settings.scoring_func == "softmax" and not settings.use_grouped_topk
            if not is_plain or settings.e_score_correction_bias is not None:
                raise NotImplementedError("my_backend has only plain top-k routing.")
            weights, ids = router_logits.softmax(dim=-1).topk(settings.top_k)
            if settings.renormalize:
                weights = weights / weights.sum(dim=-1, keepdim=True)
            return weights * settings.routed_scaling_factor, ids
    """

    top_k: int
    """How many experts each token goes to."""
    renormalize: bool
    """Whether a token's weights are divided by their sum."""
    scoring_func: str
    """What makes scores of the logits, such as "softmax" or "sigmoid"."""
    use_grouped_topk: bool
    """Whether groups of experts are chosen first, and then the experts among those."""
    num_expert_group: int | None
    """How many such groups there are."""
    topk_group: int | None
    """How many of them a token chooses."""
    e_score_correction_bias: Tensor | None
    """It is added to the scores to choose the experts, and not to weigh them."""
    routed_scaling_factor: float
    """What `route` has to multiply the weights by. 1 where vLLM or the model does it."""
    custom_routing: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] | None
    """The model's own routing, from hidden states and logits to weights and ids."""
    activation: str
    """The experts' activation, such as "silu"."""
    logical_num_experts: int
    """The model's experts."""
    global_num_experts: int
    """The physical experts of all ranks, which include the redundant ones."""
    local_num_experts: int
    """The physical experts of this rank."""
    expert_map: Tensor | None
    """Each physical expert's index on this rank, or -1. None if every rank holds all of them."""
    num_ranks: int
    """How many ranks' outputs add up to the layer's."""
    options: Mapping[str, Any]
    """The rare settings that are on, such as `has_bias`. See `MoEMethod.handled_options`."""
    is_sequence_parallel: bool = False
    """Whether the ranks of a tensor-parallel group each bring different tokens to the layer."""


def read_settings(layer: Any, host: Any, vllm_config: Any, num_logits: int) -> MoESettings:
    """`layer` holds the weights, and `host` is what the model calls. Before 0.24 they are one."""
    config, router = layer.moe_config, getattr(host, "router", None)
    _refuse_own_logic(layer, router)
    num_logical = _count_logical_experts(layer, num_logits)
    rule = read_rule(layer, router, num_logical)
    source: Any = router if has_own_settings(router) else layer
    top_k, renormalize = source.top_k, source.renormalize

    def custom_routing(hidden_states: Tensor, router_logits: Tensor) -> tuple[Tensor, Tensor]:
        weights, ids = rule.custom(  # type: ignore[misc]
            hidden_states=hidden_states,
            gating_output=router_logits,
            topk=top_k,
            renormalize=renormalize,
        )
        return weights, ids

    options = {name: getattr(layer, name, getattr(config, name, None)) for name in _OPTIONS}
    options[_RETURN_EXPERTS] = _returns_experts(vllm_config)
    return MoESettings(
        top_k=top_k,
        renormalize=renormalize,
        scoring_func=rule.scoring_func if rule.custom is None else layer.scoring_func,
        use_grouped_topk=rule.num_expert_group is not None,
        num_expert_group=rule.num_expert_group or layer.num_expert_group,
        topk_group=rule.topk_group or layer.topk_group,
        e_score_correction_bias=rule.bias if rule.custom is None else layer.e_score_correction_bias,
        routed_scaling_factor=1.0 if rule.factor is None else rule.factor,
        custom_routing=rule.custom and custom_routing,
        activation=getattr(layer.activation, "value", layer.activation),
        logical_num_experts=num_logical,
        global_num_experts=layer.global_num_experts,
        local_num_experts=layer.local_num_experts,
        expert_map=layer.expert_map,
        num_ranks=config.tp_size * config.ep_size,
        options={name: v for name, v in options.items() if v is not None and v is not False},
        is_sequence_parallel=getattr(config, "is_sequence_parallel", False)
        or getattr(host, "is_sequence_parallel", False),
    )


def _returns_experts(vllm_config: Any) -> bool:
    """vLLM records the chosen experts in its router, which never runs."""
    if not _KNOWS_RETURN_EXPERTS and MOE.found() != "apply":  # it came during that shape
        raise no_known_shape(f"the setting {_RETURN_EXPERTS}")
    outputs = getattr(vllm_config, "aux_output_config", vllm_config.model_config)
    return bool(getattr(outputs, _RETURN_EXPERTS, False))


def _count_logical_experts(layer: Any, num_logits: int) -> int:
    count: int | None = getattr(layer.moe_config, "num_logical_experts", None)
    count = count or getattr(layer, "logical_num_experts", None)
    if count is not None:
        return count
    if MOE.found() != "apply":
        raise no_known_shape("the number of a MoE layer's logical experts")
    # 0.11.0 doesn't keep it, but only redundant experts lack a logit.
    return num_logits if layer.enable_eplb else int(layer.global_num_experts)


def _refuse_own_logic(layer: Any, router: Any) -> None:
    manager = getattr(layer, "expert_map_manager", layer)
    features = {
        "simulated routing": import_first("vllm.envs:VLLM_MOE_ROUTING_SIMULATION_STRATEGY"),
        "hash routing": any(
            getattr(router, name, None) is not None for name in ("_hash_indices_table", "bias_vl")
        ),
        "zero experts": getattr(layer, "zero_expert_num", 0),
        "fused shared experts": getattr(manager, "num_fused_shared_experts", 0),
        "expert substitution": type(layer).__name__ == "SubstitutedRoutedExperts",
    }
    if in_use := [name for name, is_used in features.items() if is_used]:
        raise UnsupportedError(f"MoESettings can't describe {', '.join(in_use)}.")
