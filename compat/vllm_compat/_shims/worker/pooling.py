"""Run a model's own pooler on the requests of a `RequestTracker`."""

# ruff: noqa: E402

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from ..._core.probes import import_first

import_first("vllm")  # without it, say that vLLM is missing, and not torch

import torch

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError, UsageError
from ..._core.probes import has_field
from ..._core.signatures import Parameters
from .pooling_late_interaction import LateInteraction
from .pooling_metadata import new_state, pooling_metadata
from .specs import POOLER
from .tracked_request import TrackedRequest

_TOKEN_LEVEL_TASKS = {"encode", "token_embed", "token_classify"}
_CLASSIFYING_TASKS = {"classify", "score", "token_classify"}


class RequestPooler:
    """Turns a step's hidden states into each request's embedding, scores or rows for its tokens.

    Use it in a runner of your own for a pooling model, in place of building `PoolingMetadata`,
    whose fields and cursor changed in 0.13, 0.14, 0.19 and 0.29. It calls the model's own pooler,
    so the results are vLLM's. The engine never calls `sample_tokens` for such a model: return the
    output from `execute_model`.

        pooler = RequestPooler(model=model, vllm_config=vllm_config)

        def execute_model(scheduler_output):
            requests = tracker.update(scheduler_output=scheduler_output)
            pooler.forget(req_ids=scheduler_output.finished_req_ids)
            pooled = []
            if requests:
                hidden = run_model(requests, **pooler.model_inputs(requests=requests))
                pooled = pooler.pool(requests=requests, hidden_states=hidden)
            req_ids = [request.req_id for request in requests]
            return model_runner_output(req_ids=req_ids, sampled_token_ids=[], pooler_output=pooled)
    """

    def __init__(self, *, model: Any, vllm_config: Any) -> None:
        POOLER.found()
        POOLER.check_switches()
        if vllm_config.model_config.runner_type != "pooling":
            raise UsageError("RequestPooler is for an engine whose runner is 'pooling'.")
        self._pooler = model.pooler
        self._tasks = _tasks_of(model.pooler, vllm_config)
        forward = Parameters.of(model.forward)
        self._takes_token_types = forward.takes_kwargs or "token_type_ids" in forward.names
        self._has_lora = vllm_config.lora_config is not None
        self._states: dict[str, Any] = {}
        self._late_interaction = LateInteraction()

    def get_supported_tasks(self) -> tuple[str, ...]:
        """A worker's answer to the call of this name. vLLM rejects a request for another task."""
        return self._tasks

    def model_inputs(self, *, requests: Sequence[TrackedRequest]) -> dict[str, torch.Tensor]:
        """More keywords for the model's call, on the CPU: a cross-encoder's `token_type_ids`."""
        if not self._takes_token_types or all(_second_text(each) is None for each in requests):
            return {}
        return {"token_type_ids": torch.cat([_token_types(each) for each in requests])}

    @torch.inference_mode()
    def pool(
        self, *, requests: Sequence[TrackedRequest], hidden_states: torch.Tensor
    ) -> list[torch.Tensor | None]:
        """The step's `pooler_output`, on the CPU. It has None in the middle of a prefill.

        `hidden_states` has a row for each scheduled token, in the order of `requests`. Padding may
        follow. Give it every step's requests, since the pooler may keep rows of a prompt's chunks.
        """
        num_tokens = sum(each.num_scheduled_tokens for each in requests)
        if len(hidden_states) < num_tokens:
            raise UsageError(
                f"The step has {num_tokens} tokens, and hidden_states {len(hidden_states)} rows."
            )
        for request in requests:
            if request.status != "running" or request.req_id not in self._states:
                self._start(request)
        tasks = set(map(_task_to_run, requests))
        if self._has_lora and len(tasks) > 1 and tasks & _CLASSIFYING_TASKS:
            # An adapter's head finds its rows by their places in the whole step.
            raise UnsupportedError("With LoRA, a step that classifies can't hold another task.")
        pooled: list[torch.Tensor | None] = []
        first_row = 0
        # Some releases' poolers give every task of a mixed batch the rows of the first.
        for task, neighbours in itertools.groupby(requests, _task_to_run):
            group = list(neighbours)
            end = first_row + sum(each.num_scheduled_tokens for each in group)
            if task is None:
                pooled += [None] * len(group)
            else:
                pooled += self._pool_one_task(group, hidden_states[first_row:end])
            first_row = end
        return pooled

    def forget(self, *, req_ids: Iterable[str]) -> None:
        """Call it with each step's `finished_req_ids`, before `pool`."""
        finished = list(req_ids)
        for req_id in finished:
            self._states.pop(req_id, None)
        self._late_interaction.forget(finished)

    def release_queries(self, *, query_keys: Iterable[str]) -> None:
        """Call it from the worker's `release_late_interaction_query_cache`."""
        self._late_interaction.release(query_keys)

    def _start(self, request: TrackedRequest) -> None:
        """Also after a preemption, since the rows that were kept are computed again."""
        params = request.data.pooling_params
        POOLER.check(params)
        if params.task not in self._tasks:
            raise UnsupportedError(
                f"Request {request.req_id} has the task {params.task!r}, and this engine supports "
                f"{', '.join(self._tasks)}. Give vLLM those from get_supported_tasks."
            )
        self._pooler.get_pooling_updates(params.task).apply(params)
        self._late_interaction.register(request)
        self._states[request.req_id] = new_state()

    def _pool_one_task(
        self, requests: list[TrackedRequest], hidden: torch.Tensor
    ) -> list[torch.Tensor | None]:
        are_done = [each.needs_sample for each in requests]
        if not all(are_done):
            hidden = hidden.clone()  # the pooler may keep rows, and the runner reuse its buffer
        states = [self._states[each.req_id] for each in requests]
        metadata = pooling_metadata(requests, states, hidden.device)
        outputs = self._pooler(hidden_states=hidden, pooling_metadata=metadata)
        if outputs is None:
            return [None] * len(requests)
        outputs = self._late_interaction.scored(outputs, requests, are_done)
        return [
            output.to("cpu", copy=True) if is_done and output is not None else None
            for output, is_done in zip(outputs, are_done, strict=True)
        ]


def _tasks_of(pooler: Any, vllm_config: Any) -> tuple[str, ...]:
    tasks = set(pooler.get_supported_tasks())
    if getattr(vllm_config.model_config.hf_config, "num_labels", 0) != 1:
        tasks.discard("score")
    if POOLER.found() == "stateless" and _may_run_part_of_a_prompt(vllm_config):
        tasks -= _TOKEN_LEVEL_TASKS
    return tuple(sorted(tasks))


def _may_run_part_of_a_prompt(vllm_config: Any) -> bool:
    """For a request that wants a row for each token. On 0.11.0 it too gets cache hits."""
    params = resolve("vllm.pooling_params:PoolingParams")
    scheduler = vllm_config.scheduler_config
    # On 0.11.0, vLLM turns off only the first of the two.
    if vars(scheduler).get("chunked_prefill_enabled", scheduler.enable_chunked_prefill):
        return True
    is_caching = vllm_config.cache_config.enable_prefix_caching
    return bool(is_caching) and not has_field(params, "skip_reading_prefix_cache")


def _task_to_run(request: TrackedRequest) -> str | None:
    """None for the step past its prompt that 0.11.0's asynchronous scheduler may give it."""
    if request.num_computed_tokens >= request.num_prompt_tokens:
        return None
    return str(request.data.pooling_params.task)


def _second_text(request: TrackedRequest) -> range | None:
    """The positions of a pair's second text. Older releases send only its start."""
    extras = request.data.pooling_params.extra_kwargs or {}
    bounds = extras.get("compressed_token_type_ids")
    if bounds is None:
        return None
    start, end = (bounds, request.num_prompt_tokens) if isinstance(bounds, int) else bounds
    return range(start, end)


def _token_types(request: TrackedRequest) -> torch.Tensor:
    second = _second_text(request) or range(0)
    positions = request.num_computed_tokens + torch.arange(request.num_scheduled_tokens)
    return ((positions >= second.start) & (positions < second.stop)).int()
