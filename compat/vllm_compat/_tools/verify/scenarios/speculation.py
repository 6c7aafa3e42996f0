"""Speculative decoding, with drafts that are looked up in a request's own tokens.

A random model rarely repeats itself, so each prompt starts with a hint: the prompt's own ending,
and then how the model went on from that. A hint may change the answer, and is then written again.
If hints keep changing it, negative penalties make the model repeat itself.
"""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..records import FAILED, PASSED, Evidence, Sample
from .scenario import Scenario, Setup, Situation

if TYPE_CHECKING:
    from ..asking import Request
    from ..engine import Engine
    from ..steps import Share, Trace

_NUM_DRAFTS, _NGRAM, _LENGTH = 3, 3, 24
# Penalties come last, since some runners draft for no request that has them.
_REPEATING: dict[str, object] = {"frequency_penalty": -2.0, "presence_penalty": -2.0}
_ROUNDS = [*[{}] * 8, *[_REPEATING] * 2]
_SPECULATION = {
    "method": "ngram",
    "num_speculative_tokens": _NUM_DRAFTS,
    "prompt_lookup_min": 1,
    "prompt_lookup_max": _NGRAM,
}
# Not a bias, min_p or min_tokens, which vLLM refuses together with drafts.
_OPTIONS: dict[str, dict[str, object]] = {
    "logprobs": {"logprobs": 3},
    "penalties": {"frequency_penalty": 1.0, "repetition_penalty": 1.3},
    "a temperature": {"temperature": 0.8, "top_k": 4, "seed": 1},
}


def _hinted(request: Request, answer: Sequence[int], num_right: int) -> Request:
    """Its first drafts, if it answers as before, are `num_right` right ones and a wrong one."""
    *right, spoilt = answer[: num_right + 2]
    wrong = next(token for token in request.prompt if token != spoilt)
    hint = [*request.prompt[1 - _NGRAM :], *right, wrong]
    return dataclasses.replace(request, prompt=hint + request.prompt[len(hint) :])


def _ngram(engine: Engine) -> Evidence:
    # The trace knows each by its prompt's length. A long prompt leaves the hint little weight.
    requests = [
        engine.request(f"{count} right drafts", engine.fitted(200) + count, _LENGTH)
        for count in range(_NUM_DRAFTS + 1)
    ]
    samples = latest = engine.generate(*requests)
    engine.traces()
    accepted = rejections = 0
    for options in _ROUNDS:
        if any(len(each.tokens) != _LENGTH for each in latest):
            return Evidence(FAILED, "An answer has the wrong length.", latest)
        requests = [
            dataclasses.replace(_hinted(each, latest[count].tokens, count), options=options)
            for count, each in enumerate(requests)
        ]
        latest = engine.generate(*requests)
        samples, trace = samples + latest, engine.traces()[0]
        accepted += sum(_num_accepted(trace, each) for each in latest)
        rejections += sum(map(_num_rejections, trace.by_request().values()))
        # An asynchronous scheduler also counts padding as rejected.
        if accepted and rejections and any(map(_misleads_any_lookup, samples)):
            samples += _with_options(engine, requests[-1], latest[-1])
            account = f"{accepted} drafts were accepted, and {rejections} steps rejected some."
            return Evidence(PASSED, account, samples)
    missing = "rejected" if accepted else "accepted"
    return Evidence(FAILED, f"No draft was {missing}, in {len(samples)} answers.", samples)


def _with_options(engine: Engine, request: Request, plain: Sample) -> list[Sample]:
    """The stop token is among the first drafts, so those after it have to be dropped."""
    hinted = _hinted(request, plain.tokens, _NUM_DRAFTS)
    options = _OPTIONS | {"a stop token": {"stop_token_ids": [plain.tokens[2]]}}
    return engine.generate(
        *(
            dataclasses.replace(hinted, label=f"drafts and {label}", options=each)
            for label, each in options.items()
        )
    )


def _misleads_any_lookup(sample: Sample) -> bool:
    """Whether a new token has come before, and never with the token that follows it now."""
    sequence = [*sample.prompt, *sample.tokens]
    pairs = list(itertools.pairwise(sequence))
    return any(
        sequence[place] in sequence[:place] and pairs[place] not in pairs[:place]
        for place in range(len(sample.prompt), len(pairs))
    )


def _num_accepted(trace: Trace, sample: Sample) -> int:
    """At least: an asynchronous engine runs a step past the end."""
    shares = trace.with_prompt_of(len(sample.prompt))
    if not any(share.count > 1 and not share.is_prefill for share in shares):
        return 0
    return max(len(sample.tokens) - sum(share.end >= share.prompt_length for share in shares), 0)


def _num_rejections(shares: Sequence[Share]) -> int:
    """The next step starts among the tokens of the last. After a preemption, it starts before."""
    return sum(
        earlier.start < later.start < earlier.end and not earlier.is_prefill
        for earlier, later in itertools.pairwise(shares)
    )


def _with_drafts(situation: Situation) -> Setup:
    arguments: dict[str, object] = {"speculative_config": _SPECULATION}
    if situation.settings.engine_args.get("async_scheduling"):  # most releases refuse the pair
        arguments["async_scheduling"] = False
    return Setup(arguments=arguments)


NGRAM = Scenario(
    name="ngram",
    proof="With n-gram speculation, the worker accepts some drafts and rejects others",
    run=_ngram,
    setup=_with_drafts,
    # vLLM's own runner V1 refuses the pair, and that would read as the plugin's fault.
    applies=lambda settings: "logits_processors" not in settings.engine_args,
)
