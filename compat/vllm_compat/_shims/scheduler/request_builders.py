"""Build the requests of a step, as the scheduler sends them."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UsageError
from ..._core.probes import has_field
from ..common.lookups import find
from ..platform.model_runner import uses_v2_model_runner
from .record_builder import BlockIds, block_tables, build_record, request_ids


def build_new_request_data(
    *,
    vllm_config: Any,
    req_id: str,
    prompt_token_ids: Sequence[int] | None,
    block_ids: BlockIds,
    sampling_params: Any = None,
    pooling_params: Any = None,
    num_computed_tokens: int = 0,
    mm_features: Sequence[Any] | None = None,
    lora_request: Any = None,
    prompt_embeds: Any = None,
    **other_fields: Any,
) -> Any:
    """Build vLLM's `NewRequestData`, for the `scheduled_new_reqs` of `build_scheduler_output`.

    Use it in place of that class, which under the V2 model runner, and so always from 0.34, also
    needs `prefill_token_ids`. `block_ids` has a table for each KV cache group. Give either
    `sampling_params` or `pooling_params`. One of the `other_fields` that this release lacks must be
    None.

        new = build_new_request_data(
            vllm_config=vllm_config,
            req_id="warm-up",
            prompt_token_ids=[1] * 16,
            block_ids=([1],),
            sampling_params=sampling_params,
        )
    """
    if (sampling_params is None) == (pooling_params is None):
        raise UsageError(f"Request {req_id} needs either sampling_params or pooling_params.")
    if prompt_token_ids is None and prompt_embeds is None:
        raise UsageError(f"Request {req_id} needs prompt_token_ids or prompt_embeds.")
    prompt = None if prompt_token_ids is None else _token_list()(list(prompt_token_ids))
    fields = {
        "req_id": req_id,
        "prompt_token_ids": prompt,
        "mm_features": list(mm_features or ()),
        "sampling_params": sampling_params,
        "pooling_params": pooling_params,
        "block_ids": block_tables(block_ids),
        "num_computed_tokens": num_computed_tokens,
        "lora_request": lora_request,
        "prompt_embeds": prompt_embeds,
    }
    offset = other_fields.get("prompt_embeds_offset")
    is_token = other_fields.get("prompt_is_token_ids")
    if uses_v2_model_runner(vllm_config):
        fields["prefill_token_ids"] = _token_list()(
            _tokens_to_prefill(prompt, prompt_embeds, offset or 0, is_token)
        )
    if prompt_embeds is not None and offset is None and _omits_cached_rows(vllm_config):
        offset = min(num_computed_tokens, len(prompt_embeds))
        other_fields["prompt_embeds_offset"] = offset
        if offset:
            fields["prompt_embeds"] = prompt_embeds[offset:]
            other_fields["prompt_is_token_ids"] = is_token and is_token[offset:]
    return build_record("NewRequestData", fields, other_fields)


def _tokens_to_prefill(prompt: Any, embeds: Any, offset: int, is_token: Any) -> Any:
    """A position that has a row holds 0."""
    if prompt is None:
        return [0] * (offset + len(embeds))
    if is_token is None:
        return prompt
    flags = [True] * offset + list(is_token)
    return [token if flag else 0 for token, flag in zip(prompt, flags, strict=True)]


@functools.cache
def _token_list() -> Any:
    return find("vllm.v1.token_buffer:TokenBuffer", default=list)


def _omits_cached_rows(vllm_config: Any) -> bool:
    """From 0.36, unless a failed KV load may have the cached prefix computed after all."""
    transfer = vllm_config.kv_transfer_config
    if not has_field(resolve("vllm.v1.core.sched.output:NewRequestData"), "prompt_embeds_offset"):
        return False
    return transfer is None or bool(transfer.kv_load_failure_policy != "recompute")


def build_cached_request_data(
    *,
    req_ids: Sequence[str] = (),
    num_computed_tokens: Sequence[int] = (),
    num_output_tokens: Sequence[int] = (),
    new_block_ids: Sequence[BlockIds | None] | None = None,
    new_token_ids: Sequence[Sequence[int]] = (),
    all_token_ids: Mapping[str, Sequence[int]] | None = None,
) -> Any:
    """Build vLLM's `CachedRequestData`, for the `scheduled_cached_reqs` of a step.

    Use it with `build_scheduler_output`, in place of that class, whose fields for resumed requests
    changed in 0.11.1 and 0.34. Each list has an entry for each request. The requests are running,
    and none is resumed.

        running = build_cached_request_data(
            req_ids=["warm-up"],
            num_computed_tokens=[16],
            num_output_tokens=[1],
            new_block_ids=[([2],)],
        )
    """
    req_ids = request_ids("req_ids", req_ids)
    if new_block_ids is None:
        new_block_ids = [None] * len(req_ids)
    columns: dict[str, list[Any]] = {
        "num_computed_tokens": list(num_computed_tokens),
        "num_output_tokens": list(num_output_tokens),
        "new_block_ids": [None if ids is None else block_tables(ids) for ids in new_block_ids],
    }
    if new_token_ids:
        columns["new_token_ids"] = [list(tokens) for tokens in new_token_ids]
    for name, column in columns.items():
        if len(column) != len(req_ids):
            raise UsageError(f"{name} has {len(column)} entries for {len(req_ids)} requests.")
    fields = {
        "req_ids": req_ids,
        "new_token_ids": [],
        "all_token_ids": {req_id: list(ids) for req_id, ids in (all_token_ids or {}).items()},
        "resumed_from_preemption": [False] * len(req_ids),
        "resumed_req_ids": set(),
        **columns,
    }
    return build_record("CachedRequestData", fields, {})
