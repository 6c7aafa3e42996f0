"""Mixture of experts: the routing and the experts, written once for every release."""

from typing import Any

import torch
from torch.nn.functional import linear, pad
from vllm.distributed import get_ep_group

from vllm_compat import MoEMethod, MoEOutput, MoESettings

from .activations import ACTIVATIONS
from .limits import refuse


class AllGatherMoE(MoEMethod):
    """Every rank sees every token, and leaves its share of the output for vLLM to add up."""

    handled_options = ("has_bias",)

    def route(
        self, *, hidden_states: torch.Tensor, router_logits: torch.Tensor, settings: MoESettings
    ) -> tuple[torch.Tensor, torch.Tensor]:
        if settings.custom_routing:
            return settings.custom_routing(hidden_states, router_logits)
        scoring, bias = settings.scoring_func, settings.e_score_correction_bias
        refuse({f"{scoring} scoring": scoring not in ("softmax", "sigmoid")})
        logits = router_logits.float()
        scores = logits.softmax(dim=-1) if scoring == "softmax" else logits.sigmoid()
        merit = scores if bias is None else scores + bias  # the bias chooses, but doesn't weigh
        if settings.use_grouped_topk:
            groups = merit.unflatten(-1, (settings.num_expert_group, -1))
            group_merit = groups.topk(1 if bias is None else 2).values.sum(dim=-1)
            best = group_merit.topk(settings.topk_group).indices
            is_out = torch.ones_like(group_merit, dtype=torch.bool).scatter(-1, best, False)
            merit = groups.masked_fill(is_out[..., None], -torch.inf).flatten(-2)
        ids = merit.topk(settings.top_k).indices
        weights = scores.gather(-1, ids)
        if settings.renormalize:
            weights = weights / weights.sum(dim=-1, keepdim=True)
        return weights * settings.routed_scaling_factor, ids

    def run_experts(
        self,
        *,
        layer: Any,
        hidden_states: torch.Tensor,
        topk_weights: torch.Tensor,
        topk_ids: torch.Tensor,
        settings: MoESettings,
    ) -> MoEOutput:
        refuse({f"{settings.activation} experts": settings.activation not in ACTIVATIONS})
        activate, has_bias = ACTIVATIONS[settings.activation], "has_bias" in settings.options
        local_ids = topk_ids if settings.expert_map is None else settings.expert_map[topk_ids]
        output = torch.zeros_like(hidden_states)
        for expert in local_ids[local_ids >= 0].unique().tolist():
            rows, choice = (local_ids == expert).nonzero(as_tuple=True)
            first_bias = layer.w13_bias[expert] if has_bias else None
            second_bias = layer.w2_bias[expert] if has_bias else None
            inner = activate(linear(hidden_states[rows], layer.w13_weight[expert], first_bias))
            result = linear(inner, layer.w2_weight[expert], second_bias)
            output.index_add_(0, rows, result * topk_weights[rows, choice, None].to(result.dtype))
        return self.combine(output, settings)

    def combine(self, share: torch.Tensor, settings: MoESettings) -> MoEOutput:
        return MoEOutput(share, is_reduced=False)


class AllToAllMoE(AllGatherMoE):
    """Each rank adds up the shares of some tokens, and then all ranks have the whole output."""

    always_reduced = True

    def combine(self, share: torch.Tensor, settings: MoESettings) -> MoEOutput:
        if settings.num_ranks == 1:
            return MoEOutput(share, is_reduced=True)
        group = (
            get_ep_group()
        )  # all the ranks that share the experts, also without expert parallelism
        sent = pad(share, (0, 0, 0, -len(share) % settings.num_ranks))
        received = torch.empty_like(sent)
        torch.distributed.all_to_all_single(received, sent, group=group.device_group)
        own_tokens = received.unflatten(0, (settings.num_ranks, -1)).sum(dim=0)
        return MoEOutput(group.all_gather(own_tokens, dim=0)[: len(share)], is_reduced=True)
