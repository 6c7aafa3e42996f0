"""Build a step, as the scheduler sends it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..._core.errors import UsageError
from .record_builder import build_record, request_ids
from .request_builders import build_cached_request_data
from .specs import STEP_BUILDERS


def build_scheduler_output(
    *,
    vllm_config: Any,
    scheduled_new_reqs: Sequence[Any] = (),
    scheduled_cached_reqs: Any = None,
    num_scheduled_tokens: Mapping[str, int] | None = None,
    scheduled_spec_decode_tokens: Mapping[str, Sequence[int]] | None = None,
    finished_req_ids: Iterable[str] = (),
    num_common_prefix_blocks: Sequence[int] | None = None,
    **other_fields: Any,
) -> Any:
    """Build vLLM's `SchedulerOutput`, as its scheduler would send it.

    Use it for the steps of a warm-up or a test, in place of that class, whose required fields
    changed in 0.11.1 and 0.34. It runs no scheduler, so it schedules no encoder input and has no
    block zeroed. One of the `other_fields` that this release lacks must be None.

    A request that `num_scheduled_tokens` leaves out runs the rest of its prompt if it is new, and
    otherwise one token. Its drafts come on top of those.

        prefill = build_scheduler_output(vllm_config=vllm_config, scheduled_new_reqs=[new])
        decode = build_scheduler_output(vllm_config=vllm_config, scheduled_cached_reqs=running)
        finish = build_scheduler_output(vllm_config=vllm_config, finished_req_ids=[new.req_id])
    """
    new, cached = list(scheduled_new_reqs), scheduled_cached_reqs
    if cached is None:
        cached = build_cached_request_data()
    for record in (*new, cached):
        STEP_BUILDERS.check(record)
    drafts = {req_id: list(ids) for req_id, ids in (scheduled_spec_decode_tokens or {}).items()}
    counts = _token_counts(new, cached, drafts, num_scheduled_tokens or {})
    if num_common_prefix_blocks is None:
        num_common_prefix_blocks = [0] * _num_groups(new, cached)
    speculative = vllm_config.speculative_config
    fields = {
        "scheduled_new_reqs": new,
        "scheduled_cached_reqs": cached,
        "num_scheduled_tokens": counts,
        "total_num_scheduled_tokens": sum(counts.values()),
        "scheduled_spec_decode_tokens": drafts,
        "scheduled_encoder_inputs": {},
        "num_common_prefix_blocks": list(num_common_prefix_blocks),
        "finished_req_ids": set(request_ids("finished_req_ids", finished_req_ids)),
        "preempted_req_ids": set(),
        "free_encoder_mm_hashes": [],
        "structured_output_request_ids": {},
        "grammar_bitmask": None,
        "num_spec_tokens_to_schedule": speculative.num_speculative_tokens if speculative else 0,
    }
    return build_record("SchedulerOutput", fields, other_fields)


def _token_counts(
    new: list[Any], cached: Any, drafts: Mapping[str, list[int]], given: Mapping[str, int]
) -> dict[str, int]:
    counts = dict.fromkeys(cached.req_ids, 1)
    for data in new:
        counts[data.req_id] = _num_tokens(data) - data.num_computed_tokens
    if len(counts) < len(new) + len(cached.req_ids):
        req_ids = [*cached.req_ids, *(data.req_id for data in new)]
        raise UsageError(f"A step holds each request once, and this one has {req_ids}.")
    if strangers := sorted({*given, *drafts} - counts.keys()):
        raise UsageError(f"Tokens are scheduled for {strangers}, which the step doesn't hold.")
    for req_id, count in counts.items():
        num_drafts = len(drafts.get(req_id, ()))
        counts[req_id] = given.get(req_id, count + num_drafts)
        if counts[req_id] <= num_drafts:
            raise UsageError(f"Request {req_id} needs a scheduled token that is not a draft.")
        if req_id not in cached.req_ids and counts[req_id] > count + num_drafts:
            raise UsageError(
                f"Request {req_id} has {count + num_drafts} tokens left to run, "
                f"and {counts[req_id]} are scheduled."
            )
    return counts


def _num_tokens(data: Any) -> int:
    tokens = getattr(data, "prefill_token_ids", None) or data.prompt_token_ids
    return len(data.prompt_embeds if tokens is None else tokens)


def _num_groups(new: list[Any], cached: Any) -> int:
    tables = [*(data.block_ids for data in new), *cached.new_block_ids]
    return next((len(table) for table in tables if table is not None), 1)
