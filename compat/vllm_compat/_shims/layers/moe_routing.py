"""The rule by which vLLM's router would route a layer. It ignores some of the layer's arguments."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..._core.errors import UnsupportedError
from ..._core.signatures import signature_of
from ..common.declaration import no_known_shape
from ..common.lookups import find

if TYPE_CHECKING:
    from torch import Tensor

_MOE = "vllm.model_executor.layers.fused_moe"
_LAYER = f"{_MOE}.layer:FusedMoE"
_BIAS_TOP_K = f"{_MOE}.router.fused_topk_bias_router:fused_topk_bias"


def _scoring_has_default() -> bool | None:
    """While it had one, until 0.20, the grouped router left it out where it couldn't group."""
    function = find(_BIAS_TOP_K)
    if function is None:
        return None
    return bool(signature_of(function).parameters["scoring_func"].default == "softmax")


# Probed here, since torch.compile may trace a layer's first call.
_select = find(f"{_LAYER}._select_experts") or find(f"{_LAYER}.select_experts")
_LAYER_ROUTES = _select is not None
# From 0.13, a layer that routes by itself drops groups that don't fit.
_LAYER_CHECKS_GROUPS = _LAYER_ROUTES and "valid_grouping" in _select.__code__.co_varnames
_FALLS_BACK_TO_SOFTMAX = _scoring_has_default()


@dataclass(frozen=True)
class Rule:
    scoring_func: str = "softmax"
    bias: Tensor | None = None
    factor: float | None = None
    num_expert_group: int | None = None
    topk_group: int | None = None
    custom: Callable[..., tuple[Tensor, Tensor]] | None = None


def has_own_settings(router: Any) -> bool:
    """From 0.15 a router holds the settings, and from 0.24 a model may bring its own."""
    return router is not None and type(router).__name__ != "FusedMoERouterImpl"


def read_rule(layer: Any, router: Any, num_logical: int) -> Rule:
    if not has_own_settings(router):
        if not _LAYER_ROUTES:
            raise no_known_shape("the router of a MoE layer")
        return _rule_of_layer(layer, num_logical)
    kind = type(router).__name__
    if kind == "CustomRoutingRouter":
        return Rule(custom=router.custom_routing_function)
    if kind == "FusedTopKRouter":
        return Rule(router.scoring_func)
    if kind not in ("FusedTopKBiasRouter", "GroupedTopKRouter", "CPURouter"):
        raise UnsupportedError(f"MoESettings can't describe the router {kind}.")

    bias = layer.e_score_correction_bias  # a backend may have replaced it, after loading
    if bias is None:
        bias = router.e_score_correction_bias
    biased = Rule(router.scoring_func, bias, router.routed_scaling_factor)
    if kind == "FusedTopKBiasRouter":
        return biased
    grouped = replace(
        biased, num_expert_group=router.num_expert_group, topk_group=router.topk_group
    )
    if kind == "CPURouter":
        return _rule_of_cpu_router(router, biased, grouped)
    if _groups_divide(num_logical, router.num_expert_group):
        return grouped
    if bias is None:
        return Rule()
    if _FALLS_BACK_TO_SOFTMAX is None:
        raise no_known_shape("the routing of experts that the groups don't divide")
    if _FALLS_BACK_TO_SOFTMAX:
        return replace(biased, scoring_func="softmax")
    return biased


def _rule_of_layer(layer: Any, num_logical: int) -> Rule:
    bias, factor = layer.e_score_correction_bias, layer.routed_scaling_factor
    is_grouped = layer.use_grouped_topk
    if is_grouped and _LAYER_CHECKS_GROUPS:
        is_grouped = _groups_divide(num_logical, layer.num_expert_group)
    if is_grouped:
        return Rule(layer.scoring_func, bias, factor, layer.num_expert_group, layer.topk_group)
    if bias is not None:
        return Rule(bias=bias, factor=factor)
    return Rule(custom=layer.custom_routing_function)


def _rule_of_cpu_router(router: Any, biased: Rule, grouped: Rule) -> Rule:
    if router.use_grouped_topk:
        return grouped
    if router.scoring_func == "sqrtsoftplus":
        return biased
    if router.custom_routing_function is not None:
        return Rule(custom=router.custom_routing_function)
    if router.scoring_func == "softmax":
        return Rule()
    return biased


def _groups_divide(num_experts: int, num_groups: int) -> bool:
    """Otherwise vLLM routes without groups."""
    return num_experts > num_groups and num_experts % num_groups == 0
