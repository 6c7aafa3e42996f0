"""The mask of structured output: one bit for each token, in 32-bit words."""

import functools
from typing import Any

import torch

from .specs import SAMPLER


def masks_by_request(grammar_output: Any) -> dict[str, Any]:
    if grammar_output is None:
        return {}
    SAMPLER.check(grammar_output)
    req_ids, masks = grammar_output.structured_output_request_ids, grammar_output.grammar_bitmask
    return {req_id: masks[row] for row, req_id in enumerate(req_ids)}


def apply_mask(scores: torch.Tensor, mask: Any) -> None:
    """On one row. Looking up eight tokens at a time is far faster than testing each bit."""
    octets = torch.from_numpy(mask.astype("<i4").view("uint8")).to(scores.device, torch.int32)
    ceilings = _ceilings_by_octet(scores.device).index_select(0, octets).flatten()
    covered = min(len(scores), len(ceilings))
    scores[:covered].clamp_(max=ceilings[:covered])
    scores[covered:] = -torch.inf
    if scores.amax().isnan():  # which no ceiling holds down
        scores[:covered].masked_fill_(ceilings[:covered] < 0, -torch.inf)


def masked(logits: torch.Tensor, mask: Any) -> torch.Tensor:
    """A copy of one row. The mask may be None."""
    scores = logits.to(torch.float32, copy=True)
    if mask is not None:
        apply_mask(scores, mask)
    return scores


@functools.cache
def _ceilings_by_octet(device: torch.device) -> torch.Tensor:
    is_allowed = ((torch.arange(256)[:, None] >> torch.arange(8)) & 1).bool()
    return torch.where(is_allowed, torch.inf, -torch.inf).to(device, torch.float32)
