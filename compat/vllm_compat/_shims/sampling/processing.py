"""Take a whole batch through the custom logits processors, and the stages between them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol

import torch

from ..._bridges.resolving import resolve
from ..common.lookups import exists
from ..platform.model_runner import uses_v2_model_runner
from .adjustments import adjust_each_named, penalise, soften
from .grammar import apply_mask
from .processors_v1 import V1Processors
from .processors_v2 import V2_PACKAGE, V2Processors
from .state import RequestState


class Processors(Protocol):
    """Calls the processors as one of vLLM's model runners does. Each interface has its stages."""

    device: torch.device

    def forget(self, req_ids: Collection[str]) -> None: ...

    def begin_step(self, states: Sequence[RequestState]) -> list[RequestState]:
        """The requests, in the order of the rows that the processors expect."""

    def before_penalties(self, scores: torch.Tensor) -> torch.Tensor: ...

    def after_penalties(self, scores: torch.Tensor) -> torch.Tensor: ...

    def after_min_p(self, scores: torch.Tensor) -> torch.Tensor:
        """Only in a step that has a request which isn't greedy."""


def load_processors(vllm_config: Any) -> Processors:
    """With vLLM's own loader. Runner V2 has an interface from 0.31, and V1 has one until 0.34."""
    device = torch.device(vllm_config.device_config.device or "cpu")
    with resolve("vllm.config:set_current_vllm_config")(vllm_config):
        if exists(V2_PACKAGE) and uses_v2_model_runner(vllm_config):
            return V2Processors(vllm_config, device)
        return V1Processors(vllm_config, device)


def process(
    processors: Processors,
    states: Sequence[RequestState],
    logits: torch.Tensor,
    masks: Mapping[str, Any],
) -> torch.Tensor:
    """The scores that are left for top-k and top-p, with their rows in the order of `states`."""
    batch = processors.begin_step(states)
    given_rows = {state.request.req_id: row for row, state in enumerate(states)}
    rows = [given_rows[state.request.req_id] for state in batch]
    scores = logits[rows].to(processors.device, torch.float32)
    for row, state in enumerate(batch):
        if state.request.req_id in masks:
            apply_mask(scores[row], masks[state.request.req_id])
    adjust_each_named(scores, batch)
    scores = processors.before_penalties(scores).contiguous()
    penalise(scores, batch)
    scores = processors.after_penalties(scores)

    greedy = [row for row, state in enumerate(batch) if state.is_greedy]
    if len(greedy) < len(batch):
        settled = scores[greedy]
        soften(scores, batch)
        scores = processors.after_min_p(scores)
        scores[greedy] = settled.to(scores.dtype)
    in_given_order = torch.empty_like(logits, dtype=torch.float32)
    in_given_order[rows] = scores.to(in_given_order)
    return in_given_order
