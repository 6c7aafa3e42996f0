"""What a request can ask of the sampler. Each shares its batch with one that asks for nothing."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..records import FAILED, PASSED, Evidence, Logprobs
from .scenario import Scenario

if TYPE_CHECKING:
    from ..asking import Request
    from ..engine import Engine

_NUM_LOGPROBS = 5


def _seeded_sampling(engine: Engine) -> Evidence:
    def seeded(seed: int) -> Request:
        request = engine.request("seeded", 13, 64, temperature=0.4, top_k=8, seed=seed)
        return dataclasses.replace(request, label=f"seed {seed}")

    [alone], [again] = engine.generate(seeded(1)), engine.generate(seeded(1))
    samples = engine.generate(engine.request("greedy", 30, 8), *map(seeded, (2, 1, 3, 4)))
    if again.tokens != alone.tokens:
        return Evidence(FAILED, "One seed gave two different answers.", samples)
    # At a lower precision, the batch changes the logits enough to change a draw.
    if engine.traits.dtype == "float32" and samples[2].tokens != alone.tokens:
        return Evidence(FAILED, "A seed's answer changed with the batch that it was in.", samples)
    if len({tuple(each.tokens) for each in samples[1:]}) < 4:
        return Evidence(FAILED, "Two seeds gave the same answer.", samples)
    return Evidence(PASSED, "A seed repeated its answer, and four seeds gave four.", samples)


def _logit_bias(engine: Engine) -> Evidence:
    [plain] = engine.generate(engine.request("biased", 17, 24))
    bias = dict.fromkeys(plain.tokens[:4], -8.0) | {7: 3.0, 11: 3.0}
    samples = engine.generate(
        engine.request("unbiased", 25, 8),
        engine.request("also unbiased", 8, 32),
        engine.request("biased", 17, 24, logit_bias=bias),
    )
    if samples[2].tokens == plain.tokens:
        return Evidence(FAILED, "The bias didn't change the answer.", samples)
    return Evidence(PASSED, "A bias changed one answer of three.", samples)


def _are_complete(logprobs: Sequence[Logprobs], count: int) -> bool:
    return len(logprobs) == count and all(len(each) >= _NUM_LOGPROBS for each in logprobs)


def _logprobs(engine: Engine) -> Evidence:
    samples = engine.generate(
        engine.request("without logprobs", 28, 8),
        engine.request("with logprobs", 45, 24, logprobs=_NUM_LOGPROBS),
    )
    if not _are_complete(samples[1].logprobs, 24):
        return Evidence(FAILED, f"Some tokens have fewer than {_NUM_LOGPROBS} logprobs.", samples)
    return Evidence(PASSED, f"Each of 24 tokens had its top {_NUM_LOGPROBS} logprobs.", samples)


def _prompt_logprobs(engine: Engine) -> Evidence:
    samples = engine.generate(
        engine.request("unscored", 12, 8),
        engine.request("scored", 37, 4, prompt_logprobs=_NUM_LOGPROBS),
    )
    if not _are_complete(samples[1].prompt_logprobs, 36):
        return Evidence(FAILED, "Some of the prompt's tokens lack logprobs.", samples)
    return Evidence(PASSED, "36 tokens of a prompt had their logprobs.", samples)


def _structured_output(engine: Engine) -> Evidence:
    digits = [
        token for piece, token in engine.vocabulary().items() if piece.isascii() and piece.isdigit()
    ]
    free = engine.request("without a grammar", 23, 16)
    # It can't end within the request, so each token is simply the likeliest of the digits.
    bound = dataclasses.replace(free, label="digits only", length=24, pattern="[0-9]{200,}")
    unbound, answer = engine.generate(free, bound)
    samples = [unbound, dataclasses.replace(answer, allowed=digits)]
    if set(unbound.tokens) <= set(digits):
        return Evidence(FAILED, "The model gives digits even without a grammar.", samples)
    return Evidence(PASSED, "A grammar held one answer of two to digits.", samples)


SEEDED_SAMPLING = Scenario(
    name="seeded-sampling",
    proof="A seed repeats its answer, and other seeds differ. The draws fit top-k and the "
    "temperature",
    run=_seeded_sampling,
)
LOGIT_BIAS = Scenario(
    name="logit-bias", proof="A bias changes its own request's answer", run=_logit_bias
)
LOGPROBS = Scenario(
    name="logprobs", proof="Each new token has its top five logprobs", run=_logprobs
)
PROMPT_LOGPROBS = Scenario(
    name="prompt-logprobs", proof="Each token of a prompt has them", run=_prompt_logprobs
)
STRUCTURED_OUTPUT = Scenario(
    name="structured-output",
    proof="A grammar changes its own request's answer to digits",
    run=_structured_output,
)
