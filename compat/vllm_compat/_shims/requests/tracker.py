"""One view of new, running and resumed requests."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ..._core.errors import UnsupportedError
from ..._core.probes import has_field, import_first
from .spec import SHIM


@dataclass(kw_only=True, slots=True)
class TrackedRequest:
    """A request as the worker knows it. The tracker updates it in place at each step."""

    req_id: str
    status: Literal["new", "running", "resumed"]
    token_ids: list[int]
    """The prompt and the output so far. Append each token that you sample."""
    num_prompt_tokens: int
    num_computed_tokens: int
    num_scheduled_tokens: int
    block_ids: list[list[int]]
    """The whole block table of each KV cache group."""
    data: Any = field(repr=False)
    """vLLM's `NewRequestData`, for `sampling_params` and the like."""

    @property
    def scheduled_token_ids(self) -> list[int]:
        start = self.num_computed_tokens
        return self.token_ids[start : start + self.num_scheduled_tokens]

    @property
    def needs_sample(self) -> bool:
        """False in the middle of a chunked prefill."""
        return self.num_computed_tokens + self.num_scheduled_tokens >= len(self.token_ids)


class RequestTracker:
    """Rebuilds each request's state from the differences that the scheduler sends."""

    def __init__(self) -> None:
        self._requests: dict[str, TrackedRequest] = {}
        cached = import_first("vllm.v1.core.sched.output:CachedRequestData")
        self._has_flags = has_field(cached, "resumed_from_preemption")
        self._has_ids = has_field(cached, "resumed_req_ids")
        self._counts_outputs = has_field(cached, "num_output_tokens")
        SHIM.found()

    def update(self, *, scheduler_output: Any) -> list[TrackedRequest]:
        """The requests to run in this step. Call it for every step, including empty ones."""
        step, requests = scheduler_output, self._requests
        cached = step.scheduled_cached_reqs
        if step.scheduled_spec_decode_tokens:
            raise UnsupportedError("RequestTracker doesn't track speculative tokens.")
        if any(cached.new_token_ids):
            raise UnsupportedError("RequestTracker doesn't track pipeline parallelism.")
        if getattr(step, "kv_cache_block_copies", None):
            raise UnsupportedError("RequestTracker doesn't track copies of KV cache blocks.")

        for req_id in step.finished_req_ids:
            requests.pop(req_id, None)
        counts = step.num_scheduled_tokens
        for data in step.scheduled_new_reqs:
            requests[data.req_id] = self._start(data, counts[data.req_id])

        resumed = self._resumed_ids(cached)
        for index, req_id in enumerate(cached.req_ids):
            request = requests[req_id]
            request.num_computed_tokens = cached.num_computed_tokens[index]
            request.num_scheduled_tokens = counts[req_id]
            new_blocks = cached.new_block_ids[index]
            if req_id in resumed:
                request.status = "resumed"
                request.block_ids = [list(group) for group in new_blocks]
            else:
                request.status = "running"
                if new_blocks:
                    for group, more in zip(request.block_ids, new_blocks, strict=True):
                        group += more
            if self._counts_outputs:  # the scheduler may have discarded tokens that we sampled
                del request.token_ids[request.num_prompt_tokens + cached.num_output_tokens[index] :]
        return [requests[req_id] for req_id in counts]

    def _start(self, data: Any, num_scheduled_tokens: int) -> TrackedRequest:
        if data.prompt_token_ids is None:
            raise UnsupportedError("RequestTracker doesn't track prompts given as embeddings.")
        # Model runner V2 resends a preempted request as new, with its output in prefill_token_ids.
        return TrackedRequest(
            req_id=data.req_id,
            status="resumed" if data.req_id in self._requests else "new",
            token_ids=list(getattr(data, "prefill_token_ids", None) or data.prompt_token_ids),
            num_prompt_tokens=len(data.prompt_token_ids),
            num_computed_tokens=data.num_computed_tokens,
            num_scheduled_tokens=num_scheduled_tokens,
            block_ids=[list(group) for group in data.block_ids],
            data=data,
        )

    def _resumed_ids(self, cached: Any) -> Any:
        if self._has_flags:
            pairs = zip(cached.req_ids, cached.resumed_from_preemption, strict=True)
            return {req_id for req_id, is_resumed in pairs if is_resumed}
        return cached.resumed_req_ids if self._has_ids else ()
