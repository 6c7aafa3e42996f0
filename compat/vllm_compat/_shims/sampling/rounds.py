"""A step is sampled in rounds, one more for each draft that stands, and a round in batches."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch

from .reports import wants_logprobs
from .state import RequestState

# A batch this small stays in a CPU's cache, and its memory is used again without page faults.
_SCORES_IN_A_CPU_BATCH = 1 << 20


@dataclass(frozen=True)
class Plan:
    """The passes over the vocabulary that a request needs. Requests are batched by it."""

    is_greedy: bool
    is_seeded: bool
    has_min_p: bool
    has_top_k: bool
    has_top_p: bool
    has_logprobs: bool

    @classmethod
    def of(cls, state: RequestState, vocabulary: int) -> "Plan":
        params, is_random = state.params, not state.is_greedy
        return cls(
            is_greedy=not is_random,
            is_seeded=is_random and params.seed is not None,
            has_min_p=is_random and params.min_p > 0,
            has_top_k=is_random and 0 < params.top_k < vocabulary,
            has_top_p=is_random and params.top_p < 1,
            has_logprobs=wants_logprobs(params),
        )


@dataclass(frozen=True)
class Round:
    """One more token for each of some requests. Each field has an entry or a row for each."""

    states: list[RequestState]
    logits: torch.Tensor
    masks: dict[str, Any]
    processed: torch.Tensor | None = None
    """With custom logits processors, the scores as they are after min-p."""


def masks_at(masks: dict[str, Any], offset: int) -> dict[str, Any]:
    return {req_id: rows[offset] for req_id, rows in masks.items() if offset < len(rows)}


def batches(
    current: Round, active: list[int], *, is_alone: bool
) -> Iterator[tuple[Plan, list[int]]]:
    states, logits, vocabulary = current.states, current.logits, current.logits.shape[1]
    rows_by_plan = defaultdict(list)
    for row in active:
        rows_by_plan[Plan.of(states[row], vocabulary)].append(row)
    size = max(_SCORES_IN_A_CPU_BATCH // vocabulary, 1) if logits.is_cpu else len(states)
    if is_alone:  # a kernel may add up a row in another order in a larger batch
        size = 1
    for plan, rows in rows_by_plan.items():
        for start in range(0, len(rows), size):
            yield plan, rows[start : start + size]


def rows_of(logits: torch.Tensor, rows: list[int], *, may_share: bool) -> torch.Tensor:
    if may_share and rows[-1] - rows[0] + 1 == len(rows):
        return logits[rows[0] : rows[-1] + 1].float()
    return logits.index_select(0, torch.tensor(rows, device=logits.device)).float()
