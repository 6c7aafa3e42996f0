"""One view of new, running and resumed requests."""

from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError
from ..._core.probes import has_field
from ..scheduler.step_decoder import Arrival, Continuation, StepDecoder
from .drafts import drafts_to_verify, move_on, refuse_early_drafts
from .pipeline_stages import StageLink
from .prompt_embeddings import embeds_by_position, token_flags
from .specs import REQUESTS
from .tracked_request import TrackedRequest


class RequestTracker:
    """Rebuilds each request's state from the differences that the scheduler sends.

    Use it in a runner of your own, in place of reading `scheduled_new_reqs` and
    `scheduled_cached_reqs`. How a step shows a resumed request changed in 0.11.1, and from 0.34 it
    comes as a new one. The view is the same under synchronous and asynchronous scheduling. A step
    raises `UnsupportedError` if it holds work that a `TrackedRequest` can't show. A KV connector,
    which needs no tokens, uses `StepTracker`.

        tracker = RequestTracker()

        def tokens_to_run(scheduler_output):  # in every step
            requests = tracker.update(scheduler_output=scheduler_output)
            return [token for request in requests for token in request.scheduled_token_ids]
    """

    def __init__(self, *, prompt_embeds: bool = False) -> None:
        """Pass `prompt_embeds=True` if your runner reads `TrackedRequest.prompt_embeds`."""
        self._requests: dict[str, TrackedRequest] = {}
        self._takes_embeds = prompt_embeds
        self._decoder = StepDecoder(REQUESTS)
        REQUESTS.check_switches()
        cached = resolve("vllm.v1.core.sched.output:CachedRequestData")
        self._counts_outputs = has_field(cached, "num_output_tokens")
        self._scheduled: list[TrackedRequest] = []
        self._has_seen_placeholders = False
        self._filled_in: dict[str, list[int]] = {}
        self._link: StageLink | None = None

    def connect_stages(self, *, vllm_config: Any) -> None:
        """Let earlier pipeline stages learn from the last what the scheduler doesn't tell them.

        Call it in every stage, once vLLM's process groups exist, and see `share_samples`.
        """
        speculative = vllm_config.speculative_config
        is_needed = speculative is not None or vllm_config.scheduler_config.async_scheduling
        if is_needed and vllm_config.parallel_config.pipeline_parallel_size > 1:
            self._link = StageLink(speculative.num_speculative_tokens if speculative else 0)

    def share_samples(self) -> None:
        """Call it after you append a step's tokens and set its next drafts, in connected stages."""
        if self._link is not None:
            self._link.send()

    def take_draft_token_ids(self) -> Any:
        """A worker's answer to the call of this name, from each `next_draft_token_ids`."""
        # For structured output, an asynchronous engine asks for those that are being verified.
        drafts = dict(self._filled_in)
        for request in self._scheduled:
            if request.next_draft_token_ids is not None:
                drafts[request.req_id] = request.next_draft_token_ids
        rows = [list(row) for row in drafts.values()]  # the scheduler changes them
        return resolve("vllm.v1.outputs:DraftTokenIds")(list(drafts), rows)

    def update(self, *, scheduler_output: Any) -> list[TrackedRequest]:
        """The requests to run in this step. Call it for every step, including empty ones."""
        step, requests = scheduler_output, self._requests
        decoded = self._decoder.decode(step, requests)
        if self._link is not None:
            self._link.catch_up({*step.num_scheduled_tokens, *step.finished_req_ids})
        for req_id in decoded.finished_req_ids:
            requests.pop(req_id, None)
        for arrival in decoded.arrivals:
            requests[arrival.data.req_id] = self._start(arrival)
        self._continue(decoded.continuations, step.scheduled_cached_reqs)
        for req_id, table in decoded.replaced_tables.items():
            if req_id in requests:
                requests[req_id].block_ids = [list(group) for group in table]

        drafts, scheduled = step.scheduled_spec_decode_tokens, []
        self._filled_in.clear()
        for req_id, count in step.num_scheduled_tokens.items():
            request = requests[req_id]
            request.num_scheduled_tokens = count
            if drafts or request.draft_token_ids:
                self._set_drafts(request, step)
            # Before 0.14, a preempted request's placeholders come back after its last chunk.
            request.next_draft_token_ids = None if request.needs_sample else []
            scheduled.append(request)
        self._scheduled = scheduled.copy()
        if self._link is not None:
            self._link.expect(scheduled)
        return scheduled

    def _set_drafts(self, request: TrackedRequest, step: Any) -> None:
        request.draft_token_ids = drafts_to_verify(request, step)
        if step.scheduled_cached_reqs.new_token_ids:  # only a synchronous pipeline has any
            refuse_early_drafts(request)
        if min(step.scheduled_spec_decode_tokens.get(request.req_id, ()), default=0) < 0:
            self._has_seen_placeholders = True
            self._filled_in[request.req_id] = [d for d in request.draft_token_ids if d >= 0]

    def _start(self, arrival: Arrival) -> TrackedRequest:
        data = arrival.data
        prompt, embeds, is_token = data.prompt_token_ids, None, None
        if data.prompt_embeds is not None:
            if not self._takes_embeds:
                raise UnsupportedError(
                    f"Request {data.req_id} has prompt embeddings. If your runner reads "
                    "TrackedRequest.prompt_embeds, build RequestTracker(prompt_embeds=True)."
                )
            embeds = embeds_by_position(data, self._requests.get(data.req_id))
            is_token = token_flags(data)
            if prompt is None:
                prompt = [0] * len(embeds)  # as in the scheduler's own record
        # Model runner V2 resends a preempted request as new, with its output in prefill_token_ids.
        return TrackedRequest(
            req_id=data.req_id,
            status=arrival.status,
            token_ids=list(getattr(data, "prefill_token_ids", None) or prompt),
            num_prompt_tokens=len(prompt),
            num_computed_tokens=data.num_computed_tokens,
            num_scheduled_tokens=0,
            block_ids=[list(group) for group in data.block_ids],
            data=data,
            prompt_embeds=embeds,
            prompt_is_token_ids=is_token,
        )

    def _continue(self, continuations: list[Continuation], cached: Any) -> None:
        sent_tokens = cached.new_token_ids
        for index, change in enumerate(continuations):
            request = self._requests[change.req_id]
            request.status = change.status
            if change.status == "resumed":
                request.block_ids = [list(group) for group in change.new_block_ids]
            elif change.new_block_ids:
                for group, more in zip(request.block_ids, change.new_block_ids, strict=True):
                    group += more
            if self._counts_outputs:  # the scheduler may have discarded tokens that we sampled
                del request.token_ids[request.num_prompt_tokens + cached.num_output_tokens[index] :]
            num_computed = change.num_computed_tokens
            if request.draft_token_ids or self._has_seen_placeholders:
                move_on(request, num_computed, is_estimate=self._has_seen_placeholders)
            else:
                request.num_computed_tokens, request.num_rejected_drafts = num_computed, 0
            if sent_tokens:  # for the pipeline stages that don't sample
                _learn(request, sent_tokens[index])
            if request.num_computed_tokens == len(request.token_ids):
                _pad_if_pooled(request)


def _learn(request: TrackedRequest, scheduled_tokens: list[int]) -> None:
    num_known = len(request.token_ids) - request.num_computed_tokens
    if num_known >= 0:
        request.token_ids += scheduled_tokens[num_known:]
    elif scheduled_tokens:
        raise UnsupportedError(
            f"vLLM didn't tell this stage which draft tokens of request {request.req_id} were "
            "accepted. With speculative decoding under pipeline parallelism, call the "
            "tracker's connect_stages()."
        )


def _pad_if_pooled(request: TrackedRequest) -> None:
    """0.11.0's asynchronous scheduler steps past a pooled prompt, and discards the result."""
    if request.data.pooling_params is not None:
        request.token_ids.append(0)
