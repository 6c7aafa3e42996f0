"""Requests with the plugin's own options, such as those that switch a logits processor on."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..asking import Request
from ..own_answers import NUM_SCORES, Answer, difference, num_shared
from ..records import FAILED, PASSED, Evidence, Sample
from .scenario import Scenario, Setup

if TYPE_CHECKING:
    from ..engine import Engine

_NAME = "own-requests"
_NUM_TRIED, _NUM_KEPT, _LENGTH = 8, 3, 32
# The steps tell the two kinds of request apart by the lengths of their prompts.
_PLAIN_PROMPT, _OWN_PROMPT = 9, 14


@dataclass(frozen=True)
class _Case:
    """A request with an entry's options, and the answer that it has alone."""

    entry: int
    """Its place in the key `requests`, from 1."""
    request: Request
    answer: Answer


def _own_requests(engine: Engine) -> Evidence:
    if not engine.launch.settings.requests:
        return Evidence(FAILED, "[tool.vllm-compat.verify] has no key requests.")
    cases: list[_Case] = []
    for entry, options in enumerate(engine.launch.settings.requests, 1):
        recorded = _recorded_prompts(engine, entry)
        tried = _alone(engine, entry, options, recorded)
        changed = (each for each in tried if _is_changed(engine, each))
        if not (chosen := list(itertools.islice(changed, _NUM_KEPT))):
            return Evidence(FAILED, f"The options of entry {entry} of requests changed no answer.")
        cases += tried if recorded else chosen
    kept = [{"entry": case.entry, "answer": case.answer.as_json()} for case in cases]

    engine.traces()
    plain: list[Sample] = []
    by_label, count = {case.request.label: case for case in cases}, 0
    for batch in _batches(engine, [case.request for case in cases]):
        for sample in engine.generate(*batch):
            if (case := by_label.get(sample.label)) is None:
                plain.append(sample)
                continue
            answer = Answer.of(sample)
            if wrong := difference(case.answer, answer, engine.launch.settings.chosen_tolerance):
                account = f"Entry {case.entry} of requests has another answer in a batch: {wrong}."
                return Evidence(FAILED, account, plain, kept=kept)
            count += num_shared(case.answer, answer)

    steps = engine.traces()[0].steps
    mixed = sum(len({share.prompt_length == _PLAIN_PROMPT for share in step}) > 1 for step in steps)
    if not mixed and engine.traits.max_num_seqs > 1:
        return Evidence(FAILED, "No step held a plain request beside one with the options.", plain)
    account = f"The options changed their answers, and {count} tokens in batches were as alone."
    return Evidence(PASSED, account, plain, kept=kept)


def _recorded_prompts(engine: Engine, entry: int) -> list[list[int]]:
    kept = engine.launch.recorded.get(_NAME, ())
    return [each["answer"]["prompt"] for each in kept if each["entry"] == entry]


def _alone(
    engine: Engine, entry: int, options: Mapping[str, Any], recorded: list[list[int]]
) -> list[_Case]:
    """On the recorded prompts, or else on seeded ones. Those furthest from a tie are first."""
    sampling = {"seed": entry, **options, "logprobs": NUM_SCORES}
    length, ending = sampling.pop("max_tokens", _LENGTH), sampling.pop("prompt_ends_with", [])
    prompts = recorded or [
        engine.request(f"own {number}", _OWN_PROMPT, length).prompt + ending
        for number in range(_NUM_TRIED)
    ]
    cases = []
    for number, prompt in enumerate(prompts, 1):
        request = Request(f"entry {entry}, prompt {number}", prompt, length, sampling)
        cases.append(_Case(entry, request, Answer.of(engine.generate(request)[0])))
    return sorted(cases, key=lambda case: -case.answer.narrowest_lead)


def _is_changed(engine: Engine, case: _Case) -> bool:
    """By `extra_args` if there are any, since a temperature beside them would change it anyway."""
    options = dict(case.request.options)
    without = options if options.pop("extra_args", None) else {}
    [control] = engine.generate(dataclasses.replace(case.request, options=without))
    return control.tokens != case.answer.tokens


def _batches(engine: Engine, own: Sequence[Request]) -> list[list[Request]]:
    """In a batch of four, each kind moves to the other's row, and then joins in the other's."""
    length, turns = max(each.length for each in own), itertools.cycle(own)

    def plain(label: str, count: int) -> Request:
        return engine.request(f"plain, {label}", _PLAIN_PROMPT, count)

    short, long = plain("leaving early", 2), plain("staying on", length + 8)
    moving = [[short, next(turns), long, next(turns)] for _ in range(0, len(own), 2)]
    joining = [each for request in (*own, *own) for each in (short, request)]
    return [*moving, [*joining, *[plain("joining late", length)] * 4]]


def _compare(then: Any, now: Any, tolerance: float) -> str | None:
    answers = {(each["entry"], tuple(each["answer"]["prompt"])): each["answer"] for each in now}
    for each in then:
        entry, expected = each["entry"], Answer.from_json(each["answer"])
        got = Answer.from_json(answers[entry, tuple(expected.prompt)])
        if wrong := difference(expected, got, tolerance):
            return f"Entry {entry} of requests has another answer than in the record: {wrong}."
    return None


OWN_REQUESTS = Scenario(
    name=_NAME,
    proof="The options in `requests` change their own answers, which are the same alone as in a "
    "batch with plain requests",
    run=_own_requests,
    setup=Setup(arguments={"logprobs_mode": "processed_logprobs"}),
    applies=lambda settings: bool(settings.requests),
    compare=_compare,
    must_be_admitted=True,
)
