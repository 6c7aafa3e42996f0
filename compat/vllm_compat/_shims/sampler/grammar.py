"""The mask of structured output: one bit for each token, in 32-bit words."""

import functools
from typing import Any

import torch


def masks_by_request(grammar_output: Any) -> dict[str, Any]:
    if grammar_output is None:
        return {}
    req_ids, masks = grammar_output.structured_output_request_ids, grammar_output.grammar_bitmask
    return {req_id: masks[row] for row, req_id in enumerate(req_ids)}


def apply_mask(scores: torch.Tensor, mask: Any) -> None:
    """On one row. Looking up eight tokens at a time is far faster than testing each bit."""
    octets = torch.from_numpy(mask.astype("<i4").view("uint8")).to(scores.device, torch.int32)
    ceilings = _ceilings_by_octet(scores.device).index_select(0, octets).flatten()
    covered = min(len(scores), len(ceilings))
    scores[:covered].clamp_(max=ceilings[:covered])
    scores[covered:] = -torch.inf


@functools.cache
def _ceilings_by_octet(device: torch.device) -> torch.Tensor:
    is_allowed = ((torch.arange(256)[:, None] >> torch.arange(8)) & 1).bool()
    return torch.where(is_allowed, torch.inf, -torch.inf).to(device, torch.float32)
