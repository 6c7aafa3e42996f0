"""What the scheduler does to requests."""

from __future__ import annotations

import dataclasses
import itertools
from typing import TYPE_CHECKING

from ..records import FAILED, PASSED, REFUSED, Evidence, Sample, Traits
from ..settings import MAX_MODEL_LEN
from ..stores import has_connector
from .answers import several_answers
from .connector import counted, counting
from .scenario import Scenario, Setup, Situation

if TYPE_CHECKING:
    from ..engine import Engine

_CHUNKS = {"enable_chunked_prefill": True, "max_num_batched_tokens": 128}


def _turned_off(setting: str) -> Evidence:
    return Evidence(REFUSED, f"{setting} was asked for, and the engine's config has it off.")


def _chunked_prefill(engine: Engine) -> Evidence:
    if not engine.traits.has_chunked_prefill:
        return _turned_off("Chunked prefill")
    length = engine.fitted(301)
    samples = engine.generate(engine.request("chunked", length, 24))
    count = sum(share.is_prefill for share in engine.traces()[0].with_prompt_of(length))
    if count < 2:
        return Evidence(FAILED, "The prompt wasn't split into chunks.", samples)
    return Evidence(PASSED, f"A prompt of {length} tokens took {count} steps.", samples)


def chunks_if_possible(situation: Situation) -> Setup:
    return Setup(arguments=_CHUNKS if situation.traits.has_chunked_prefill else {})


def _mixed_batch(engine: Engine) -> Evidence:
    if engine.traits.max_num_seqs == 1:
        return Evidence(REFUSED, "The engine's config allows one request at a time.")
    # There are more than fit at once, so the later ones join a batch that is under way.
    long, longer = engine.fitted(150), engine.fitted(203)
    sizes = [(9, 6), (33, 56), (long, 40), (18, 14), (longer, 20), (3, 30), (65, 12)]
    requests = [engine.request(f"mixed {n}", *size) for n, size in enumerate(sizes, 1)]
    samples, steps = engine.generate(*requests), engine.traces()[0].steps
    if mixed := sum(len({share.is_prefill for share in step}) == 2 for step in steps):
        return Evidence(PASSED, f"{mixed} steps held both a prefill and a decode.", samples)
    uneven = sum(len({share.start - share.prompt_length for share in step}) > 1 for step in steps)
    if uneven and engine.traits.has_own_scheduler:
        account = f"{uneven} steps held requests of different ages. Prefills ran apart."
        return Evidence(PASSED, account, samples)
    return Evidence(FAILED, "No step held requests at different stages.", samples)


def _with_prefix_caching(situation: Situation) -> Setup:
    chunks = chunks_if_possible(situation).arguments
    return Setup(
        arguments={**chunks, **counting(situation.settings), "enable_prefix_caching": True}
    )


def _prefix_cache(engine: Engine) -> Evidence:
    if not engine.traits.has_prefix_caching:
        return _turned_off("Prefix caching")
    shared = engine.fitted(300)
    first, tail = engine.request("first", shared + 30, 8), engine.request("same start", 50, 24)
    second = dataclasses.replace(tail, prompt=first.prompt[:shared] + tail.prompt)
    samples = engine.generate(first)
    samples += engine.generate(engine.request("between", 140, 8))  # it mustn't touch those blocks
    samples += engine.generate(second)
    shares = engine.traces()[0].with_prompt_of(len(second.prompt))
    count = max(samples[-1].num_cached_tokens, shares[0].start if shares else 0)
    if has_connector(engine.launch.settings):  # whose hits look the same to the worker
        count = counted(engine, "vllm:prefix_cache_hits")
    if not count:
        return Evidence(FAILED, f"A prompt that shares {shared} tokens had no cache hit.", samples)
    return Evidence(
        PASSED, f"{count} of a prompt's {shared + 50} tokens came from the cache.", samples
    )


def _tokens_in_a_tight_cache(traits: Traits) -> int:
    """Eight blocks, or as few as four large ones."""
    size = traits.block_size
    num_blocks = max(4, min(8, MAX_MODEL_LEN // size), 128 // size)
    return num_blocks * size


def _with_a_tight_cache(situation: Situation) -> Setup:
    traits = situation.traits
    tokens = _tokens_in_a_tight_cache(traits)
    blocks = tokens // traits.block_size + 1  # vLLM keeps one back
    sizes = {"max_model_len": tokens, "num_gpu_blocks_override": blocks}
    return Setup(arguments={**sizes, **counting(situation.settings)})


def _preemption(engine: Engine) -> Evidence:
    # The last two are preempted. When the first ends, they resume in other blocks than before,
    # since the second has taken some of theirs and still runs.
    sixteenth = _tokens_in_a_tight_cache(engine.traits) // 16
    requests = [
        engine.request(f"crowded {number}", 2 * sixteenth - 3 - number, sixteenths * sixteenth)
        for number, sixteenths in enumerate((5, 12, 7, 5), 1)
    ]
    samples, trace = engine.generate(*requests), engine.traces()[0]
    count = sum(
        later.start < earlier.end
        for shares in trace.by_request().values()
        for earlier, later in itertools.pairwise(shares)
    )
    if count:
        return Evidence(PASSED, f"Preemptions that led to recomputing: {count}.", samples)
    if has_connector(engine.launch.settings) and counted(engine, "vllm:num_preemptions"):
        return Evidence(PASSED, "Preempted requests resumed from the connector.", samples)
    if engine.traits.has_own_scheduler:
        return Evidence(REFUSED, "The backend's scheduler preempted no request.", samples)
    return Evidence(FAILED, "No request was preempted in a cache that was too small.", samples)


def _abort(engine: Engine) -> Evidence:
    doomed = engine.request("aborted", 19, engine.fitted(380))
    others = [engine.request("beside it", 40, 48), engine.request("also beside it", 6, 40)]
    samples = engine.generate_and_abort(doomed, others)
    samples += engine.generate(engine.request("after it", 50, 16))  # in the room that it left
    trace = engine.traces()[0]
    shares = trace.with_prompt_of(19)
    if not shares or len(shares) >= doomed.length or shares[0].request not in trace.finished:
        return Evidence(FAILED, "The worker wasn't told to drop the aborted request.", samples)
    return Evidence(PASSED, f"The worker dropped a request after {len(shares)} steps.", samples)


def _steps_past_a_stop(engine: Engine) -> tuple[list[Sample], int]:
    """Only a scheduler that runs ahead of the tokens schedules a request that has stopped."""
    samples = several_answers(engine)
    stop = samples[1].tokens[min(12, len(samples[1].tokens) - 1)]
    engine.traces()
    [stopped] = engine.generate(engine.request("second", 70, 32, stop_token_ids=[stop]))
    samples += [stopped, *engine.generate(engine.request("after the stop", 11, 8))]
    shares = engine.traces()[0].with_prompt_of(70)
    return samples, sum(share.end >= 70 for share in shares) - len(stopped.tokens)


def _sync_scheduling(engine: Engine) -> Evidence:
    if engine.traits.is_async:
        return Evidence(REFUSED, "The engine's config has asynchronous scheduling regardless.")
    samples, extra = _steps_past_a_stop(engine)
    if extra > 0:
        return Evidence(FAILED, "A step was scheduled after its request had stopped.", samples)
    return Evidence(PASSED, "No step was scheduled past a stop token.", samples)


def _async_scheduling(engine: Engine) -> Evidence:
    if not engine.traits.is_async:
        return _turned_off("Asynchronous scheduling")
    samples: list[Sample] = []
    for _ in range(3):  # a step that ends at once leaves the scheduler no time to run ahead
        samples, extra = _steps_past_a_stop(engine)
        if extra > 0:
            return Evidence(PASSED, "A step was scheduled before a stop token was known.", samples)
    return Evidence(FAILED, "The scheduler never ran ahead of the tokens.", samples)


CHUNKED_PREFILL = Scenario(
    name="chunked-prefill",
    proof="One prompt takes several steps",
    run=_chunked_prefill,
    setup=Setup(arguments=_CHUNKS),
)
MIXED_BATCH = Scenario(
    name="mixed-batch",
    proof="A step holds a prefill and a decode. With the backend's own scheduler, requests that "
    "joined at different times are enough",
    run=_mixed_batch,
    setup=chunks_if_possible,
)
PREFIX_CACHE = Scenario(
    name="prefix-cache",
    proof="The start of a second prompt comes from the cache",
    run=_prefix_cache,
    setup=_with_prefix_caching,
)
PREEMPTION = Scenario(
    name="preemption",
    proof="In a tight cache, a request goes back to recompute",
    run=_preemption,
    setup=_with_a_tight_cache,
)
ABORT = Scenario(
    name="abort", proof="The worker drops a running request, and the others go on", run=_abort
)
SYNC_SCHEDULING = Scenario(
    name="sync-scheduling",
    proof="No step is scheduled past a stop token",
    run=_sync_scheduling,
    setup=Setup(arguments={"async_scheduling": False}),
)
ASYNC_SCHEDULING = Scenario(
    name="async-scheduling",
    proof="A step is scheduled before the stop token of the step before it is known",
    run=_async_scheduling,
    # In the scheduler's own process, a worker that blocks would leave it no time to run ahead.
    setup=Setup(arguments={"async_scheduling": True, "distributed_executor_backend": "mp"}),
)
