"""Plain greedy answers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..pooled import difference_from_the_record
from ..records import FAILED, PASSED, Evidence, Sample
from .pooling import basic_of_a_pooling_model
from .scenario import Scenario, Setup, with_any_model

if TYPE_CHECKING:
    from ..engine import Engine

MOE_MODEL = "qwen2_moe"  # it has a shared expert too, which is easily added twice


def several_answers(engine: Engine) -> list[Sample]:
    """Of unequal lengths, so that requests leave the batch at different times."""
    return engine.generate(
        engine.request("first", 21, 12),
        engine.request("second", 70, 32),
        engine.request("third", 5, 24),
    )


def _basic(engine: Engine) -> Evidence:
    if engine.traits.is_pooling:
        return basic_of_a_pooling_model(engine)
    samples = engine.generate(engine.request("short", 7, 32))
    count = len(engine.traces()[0].steps)
    if not count:
        return Evidence(FAILED, "The worker ran no step.", samples)
    return Evidence(PASSED, f"The worker ran {count} steps for a prompt of 7 tokens.", samples)


def _long_prompt(engine: Engine) -> Evidence:
    length = engine.fitted(371)
    samples = engine.generate(engine.request("long", length, 32))
    reached = max((share.end for share in engine.traces()[0].with_prompt_of(length)), default=0)
    if reached <= length:
        return Evidence(FAILED, "The worker never got past the prompt.", samples)
    size = engine.traits.block_size
    return Evidence(PASSED, f"The context reached {reached} tokens, in blocks of {size}.", samples)


def _moe(engine: Engine) -> Evidence:
    samples, count = several_answers(engine), engine.traits.num_experts
    if not count:
        return Evidence(FAILED, "The worker's model has no experts.", samples)
    return Evidence(PASSED, f"The worker ran a model with {count} experts.", samples)


BASIC = Scenario(
    name="basic",
    proof="The worker runs a short prompt. A pooling model gets several, alone and together",
    run=_basic,
    compare=difference_from_the_record,
)
LONG_PROMPT = Scenario(
    name="long-prompt",
    proof="The worker gets past a prompt that fills most of the context",
    run=_long_prompt,
)
MOE = Scenario(
    name="moe",
    proof="The worker's model has routed experts, and a shared one",
    run=_moe,
    setup=Setup(model=MOE_MODEL),
    applies=with_any_model,
)
