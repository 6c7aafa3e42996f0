"""The mask of structured output: one bit for each token, in 32-bit words."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import torch

from ..common.declaration import no_known_shape
from ..worker.tracked_request import TrackedRequest
from .specs import SAMPLER


def masks_by_request(grammar_output: Any, requests: Sequence[TrackedRequest]) -> dict[str, Any]:
    """A row for the request's next token, and one for the token after each draft that may stand."""
    if grammar_output is None:
        return {}
    SAMPLER.check(grammar_output)
    req_ids, masks = grammar_output.structured_output_request_ids, grammar_output.grammar_bitmask
    num_drafts = {each.req_id: len(each.draft_token_ids) for each in requests}
    counts = [num_drafts.get(req_id, 0) for req_id in req_ids]
    starts = _first_rows(counts, len(masks))
    counts = getattr(grammar_output, "num_acceptable_drafts", None) or counts
    return {
        req_id: masks[start : start + 1 + count]
        for req_id, start, count in zip(req_ids, starts, counts, strict=True)
    }


def _first_rows(num_drafts: list[int], num_rows: int) -> Sequence[int]:
    """The requests' rows lie end to end, until vLLM gives each room for the most drafts."""
    *starts, end = itertools.accumulate((1 + count for count in num_drafts), initial=0)
    if end == num_rows or not starts:
        return starts
    stride, rest = divmod(num_rows, len(starts))
    if rest or stride <= max(num_drafts):
        raise no_known_shape("the mask of structured output")
    return range(0, num_rows, stride)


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
