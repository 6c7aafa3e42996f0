"""Speculative tokens: those to verify in a step, and those that the last step rejected."""

from typing import Any

from ..._core.errors import UnsupportedError
from .tracked_request import TrackedRequest


def drafts_to_verify(request: TrackedRequest, step: Any) -> list[int]:
    """An asynchronous scheduler doesn't know the drafts, and sends a -1 in the place of each.

    The negative drafts of a request that joins the batch only pad it to the others' length.
    """
    sent = step.scheduled_spec_decode_tokens.get(request.req_id, ())
    if request.status != "running" or min(sent, default=0) >= 0:
        return list(sent)
    proposed = request.next_draft_token_ids
    if proposed is None:
        raise UnsupportedError(
            "Under asynchronous speculative decoding the scheduler sends placeholders, and the "
            f"worker has no drafts for request {request.req_id}. After you sample, set its "
            "next_draft_token_ids, to [] if there are none. In a pipeline, call connect_stages()."
        )
    drafts = [] if _escapes_the_grammar(request, step) else list(proposed[: len(sent)])
    return drafts + [-1] * (len(sent) - len(drafts))


def _escapes_the_grammar(request: TrackedRequest, step: Any) -> bool:
    """Unless the engine fetches the drafts for this step, its mask allows anything after one."""
    if getattr(request.data.sampling_params, "structured_outputs", None) is None:
        return False
    if hasattr(step, "has_structured_output_spec_decode"):
        return not step.has_structured_output_spec_decode
    can_fetch = hasattr(step, "num_invalid_spec_tokens")
    return not (can_fetch and step.pending_structured_output_tokens)


def refuse_early_drafts(request: TrackedRequest) -> None:
    """A synchronous pipeline gets a step's drafts before its output, and schedules them alone."""
    if request.num_scheduled_tokens <= len(request.draft_token_ids):
        raise UnsupportedError(
            f"vLLM scheduled the drafts of request {request.req_id} without the token that they "
            "follow, as it does for speculative decoding in a synchronous pipeline. Turn async "
            "scheduling on, which a pipeline may use from 0.16."
        )


def move_on(request: TrackedRequest, num_computed_tokens: int, *, is_estimate: bool) -> None:
    """An asynchronous scheduler's count includes drafts whose rejection it hasn't heard of."""
    last_end = request.num_computed_tokens + request.num_scheduled_tokens
    num_drafts = len(request.draft_token_ids)
    is_sampled = len(request.token_ids) > last_end - num_drafts
    if is_estimate and is_sampled:
        num_computed_tokens = min(num_computed_tokens, len(request.token_ids) - 1)
    request.num_computed_tokens = num_computed_tokens
    num_lost = max(last_end - num_computed_tokens, 0) if request.status == "running" else 0
    request.num_rejected_drafts = min(num_lost, num_drafts)
