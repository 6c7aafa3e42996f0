"""A model that has a sliding window in one layer, and full attention in the other."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING

from ..judge import Judge
from ..records import FAILED, PASSED, Evidence
from ..settings import MAX_MODEL_LEN
from .batching import chunks_if_possible
from .scenario import Scenario, Setup, Situation, with_any_model

if TYPE_CHECKING:
    from ..engine import Engine

WINDOW_MODEL = "exaone4"  # it has Llama's ops, and vLLM and transformers agree on its windows


def _setup(situation: Situation) -> Setup:
    return dataclasses.replace(chunks_if_possible(situation), model=WINDOW_MODEL)


def _sliding_window(engine: Engine) -> Evidence:
    long = engine.request("past the window", engine.fitted(301), 32)
    samples = engine.generate(long, engine.request("growing out of the window", 9, 96))
    # It takes any blocks that the window has left.
    samples += engine.generate(engine.request("between", 140, 16))
    # vLLM may keep a window's blocks only where a prompt ended, so this has all of the first.
    tail = engine.request("same start", 37, 32)
    longer = dataclasses.replace(tail, prompt=[*long.prompt, *tail.prompt])
    samples += engine.generate(longer)

    trace, events = engine.traces()[0], [f"A prompt of {len(long.prompt)} tokens passed the window"]
    if engine.traits.has_chunked_prefill and engine.launch.arguments.get("enable_chunked_prefill"):
        count = sum(share.is_prefill for share in trace.with_prompt_of(len(long.prompt)))
        if count < 2:
            return Evidence(FAILED, "The prompt wasn't split into chunks.", samples)
        events.append(f" in {count} steps")
    if engine.traits.has_prefix_caching:
        shares = trace.with_prompt_of(len(longer.prompt))
        cached = max(samples[-1].num_cached_tokens, shares[0].start if shares else 0)
        if not cached and len(long.prompt) > engine.traits.block_size:
            return Evidence(FAILED, "A prompt that continues another had no cache hit.", samples)
        events.append(f", and {cached} of them came from the cache for another")
    return Evidence(PASSED, f"{''.join(events)}.", samples)


def _window_is_idle(evidence: Evidence, situation: Situation) -> str | None:
    """The tokens are right. That says something only if they are wrong without the window."""
    from ..reference import Reference

    wide = Reference(situation.folder_of(WINDOW_MODEL), sliding_window=MAX_MODEL_LEN)
    judge = Judge(wide.logits, wide.vocabulary_size, situation.settings.chosen_tolerance)
    if judge.first_mismatch(evidence.samples) is None:
        return "At this tolerance, the tokens would also be right without the window."
    return None


SLIDING_WINDOW = Scenario(
    name="sliding-window",
    proof="With a window in one of two layers, the tokens would be wrong without it. Where the "
    "engine has them, a prompt is chunked, and the cache gives it to another",
    run=_sliding_window,
    setup=_setup,
    applies=with_any_model,
    judge=_window_is_idle,
)
