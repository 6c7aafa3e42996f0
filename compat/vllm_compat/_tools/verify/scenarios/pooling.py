"""Pooling: a backend's, on a tiny model, and that of a model which itself gives no tokens."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...._core.probes import has_attribute, has_parameter
from ..asking import Request, random_prompt
from ..pooled import (
    OLD_TOKEN_LEVEL_TASK,
    TOKEN_LEVEL_TASKS,
    Output,
    Outputs,
    first_difference,
    to_keep,
    worthless,
)
from ..records import FAILED, PASSED, REFUSED, Evidence, Raised
from ..settings import TINY_MODELS, VerifySettings
from ..tracebacks import formatted
from .scenario import Scenario, Setup, Situation, with_any_model

if TYPE_CHECKING:
    from ..engine import Engine

_TASKS = ("embed", "classify", *TOKEN_LEVEL_TASKS)
_CHUNK = 128
_LENGTHS = (37, 301, 5, 290, 70, 18)  # the two long ones don't fit into one step
_ATTEMPTS = 8
# With these, the tiny model isn't transformers' any more, or vLLM doesn't pool.
_NOT_FOR_POOLING = (
    *("quantization", "hf_overrides"),
    *("logits_processors", "speculative_config", "kv_transfer_config"),
)
_salts = itertools.count()


class _RejectedError(Exception):
    """A request wasn't admitted."""


@dataclass(frozen=True, kw_only=True)
class _Batch:
    attempts: list[Outputs]
    most_requests: int
    """In one step."""
    has_chunks: bool


def _requests(engine: Engine) -> list[Request]:
    """Not by `Engine.request`, whose prompts may differ from those of a record's run."""
    size, requests = engine.launch.vocabulary_size, []
    for number, length in enumerate(_LENGTHS, 1):
        label = f"prompt {number}"
        requests.append(Request(label, random_prompt(label, engine.fitted(length), size), 0))
    return requests


def _pooled(engine: Engine, task: str, requests: Sequence[Request]) -> Outputs:
    """Not by `LLM.encode`, which on newer releases takes only one of a model's tasks."""
    from vllm import PoolingParams

    core, salt = engine.llm.llm_engine, f"run {next(_salts)}"
    labels = {f"{salt}, {each.label}": each.label for each in requests}
    for name, request in zip(labels, requests, strict=True):
        params = PoolingParams(task=task)
        if has_parameter(params.verify, "task"):  # later, the engine itself calls it
            params.verify(task, core.model_config)
        prompt = {"prompt_token_ids": request.prompt, "cache_salt": salt}  # so no cache hit
        try:
            core.add_request(name, prompt, params)
        except Exception as error:
            raise _RejectedError(formatted(error)) from None
    tensors: dict[str, Any] = {}
    while core.has_unfinished_requests():
        tensors.update({each.request_id: each.outputs.data for each in core.step()})
    return {
        label: Output(list(tensors[name].shape), tensors[name].float().flatten().tolist())
        for name, label in labels.items()
    }


def _together(engine: Engine, task: str, requests: Sequence[Request]) -> _Batch:
    """The engine starts on the first request at once, and may be quicker than the others come."""
    attempts, most_requests, has_chunks = [], 0, False
    engine.traces()
    for _ in range(_ATTEMPTS):
        attempts.append(_pooled(engine, task, requests))
        steps = engine.traces()[0].steps
        most_requests = max(most_requests, *map(len, steps), 0)
        has_chunks |= any(each.end < each.prompt_length for step in steps for each in step)
        if most_requests > 1 and has_chunks == engine.traits.has_chunked_prefill:
            break
    return _Batch(attempts=attempts, most_requests=most_requests, has_chunks=has_chunks)


def _missing_event(engine: Engine, batch: _Batch) -> str | None:
    if not batch.most_requests:
        return "The worker ran no step."
    may_be_alone = engine.traits.max_num_seqs == 1 or engine.traits.has_own_scheduler
    if batch.most_requests == 1 and not may_be_alone:
        return "No step held several prompts."
    return None


def _account(batch: _Batch) -> str:
    together = f"up to {batch.most_requests} in a step" if batch.most_requests > 1 else "one by one"
    chunks = "some in chunks" if batch.has_chunks else "each whole"
    return f"{len(_LENGTHS)} prompts were pooled, {together}, and {chunks}."


def _pooling(engine: Engine) -> Evidence | Raised:
    offered = engine.llm.supported_tasks
    if "embed" not in offered:
        tasks = ", ".join(offered) or "none"
        return Evidence(REFUSED, f"Pooling was asked for, and the worker's tasks are: {tasks}.")
    requests = _requests(engine)
    try:
        batch = _together(engine, "embed", requests)
    except _RejectedError as error:  # such an engine has no plainer request to admit
        return Raised(str(error), is_selective=True)
    if missing := _missing_event(engine, batch):
        return Evidence(FAILED, missing)
    must_split = engine.traits.has_chunked_prefill and not engine.traits.has_own_scheduler
    if must_split and not batch.has_chunks:
        return Evidence(FAILED, "No prompt was split into chunks.")
    return Evidence(PASSED, _account(batch), details=(requests, batch.attempts))


def _tiny_model(settings: VerifySettings) -> str:
    return settings.model if settings.model in TINY_MODELS else "llama"


def _pooling_engine(situation: Situation) -> Setup:
    arguments: dict[str, object] = {"runner": "pooling"}
    if situation.traits.has_chunked_prefill:
        arguments.update(enable_chunked_prefill=True, max_num_batched_tokens=_CHUNK)
    return Setup(model=_tiny_model(situation.settings), arguments=arguments)


def _beside_transformers(evidence: Evidence, situation: Situation) -> str | None:
    """vLLM embeds with a decoder's last hidden state, at a length of one."""
    import torch
    import transformers

    folder = situation.folder_of(_tiny_model(situation.settings))
    model = transformers.AutoModel.from_pretrained(folder).float().eval()
    requests, attempts = evidence.details
    right = {}
    for request in requests:
        with torch.inference_mode():
            state = model(torch.tensor([request.prompt])).last_hidden_state[0, -1]
        right[request.label] = Output(list(state.shape), (state / state.norm()).tolist())
    for outputs in attempts:
        if wrong := first_difference(right, outputs, situation.settings.chosen_tolerance):
            return f"The embeddings aren't those of transformers: {wrong}."
    return None


def _applies(settings: VerifySettings) -> bool:
    return with_any_model(settings) and not any(map(settings.engine_args.get, _NOT_FOR_POOLING))


def basic_of_a_pooling_model(engine: Engine) -> Evidence:
    """For each task, every prompt alone and then all together. A record keeps the former."""
    offered = engine.llm.supported_tasks
    tasks = [task for task in _TASKS if task in offered]
    if not tasks and OLD_TOKEN_LEVEL_TASK in offered:
        tasks = [OLD_TOKEN_LEVEL_TASK]
    if not tasks:
        known, found = ", ".join(_TASKS), ", ".join(offered) or "none"
        return Evidence(FAILED, f"verify knows the tasks {known}. The model's are: {found}.")
    requests, tolerance = _requests(engine), engine.launch.settings.chosen_tolerance
    by_task = {}
    for task in tasks:
        alone = {each.label: _pooled(engine, task, [each])[each.label] for each in requests}
        if reason := worthless(alone):
            return Evidence(FAILED, f"For the task {task}, {reason}.")
        batch = _together(engine, task, requests)
        if missing := _missing_event(engine, batch):
            return Evidence(FAILED, missing)
        for outputs in batch.attempts:
            if wrong := first_difference(alone, outputs, tolerance):
                account = f"A prompt gives another output among others. For {task}, {wrong}."
                return Evidence(FAILED, account)
        by_task[task] = alone
    keeps_rows = has_attribute("vllm.v1.pool.metadata:PoolingStates")
    kept = to_keep(by_task, may_lack_rows=not keeps_rows)
    return Evidence(PASSED, f"For {' and '.join(tasks)}, {_account(batch)}", kept=kept)


POOLING = Scenario(
    name="pooling",
    proof="Prompts of unequal lengths share a step, and one is in chunks if the engine allows it",
    run=_pooling,
    setup=_pooling_engine,
    applies=_applies,
    judge=_beside_transformers,
)
