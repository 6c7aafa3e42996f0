"""Where an answer ends. Its stop tokens are taken from the answer that it has without any."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..records import FAILED, PASSED, Evidence
from .scenario import Scenario

if TYPE_CHECKING:
    from ..asking import Request
    from ..engine import Engine

_LENGTH, _EARLIEST_STOP, _MIN_TOKENS = 32, 4, 12


def _first_sights(tokens: Sequence[int]) -> list[int]:
    """The places at which a stop token could end this answer, after a few tokens if it can."""
    places = range(_EARLIEST_STOP, len(tokens) - 1)
    return [each for each in places if tokens[each] not in tokens[:each]] or [0]


def _stop_tokens(engine: Engine) -> Evidence:
    request = engine.request("without stop tokens", 11, _LENGTH)
    [plain] = engine.generate(request)
    if len(plain.tokens) < _LENGTH:
        return Evidence(FAILED, "An answer ended without a stop token.", [plain])
    # Several, since at a lower precision the batch may change the answer. The earliest is last.
    stops = [plain.tokens[each] for each in reversed(_first_sights(plain.tokens))]
    options = {"stop_token_ids": stops}
    stopped = dataclasses.replace(request, label="with stop tokens", options=options)
    samples = engine.generate(request, stopped)
    count = len(samples[1].tokens)
    if count == _LENGTH:
        return Evidence(FAILED, "No stop token ended the answer.", samples)
    return Evidence(PASSED, f"A stop token ended one answer of two, at token {count}.", samples)


def _min_tokens(engine: Engine) -> Evidence:
    request = engine.request("without min_tokens", 12, _LENGTH)
    [plain] = engine.generate(request)
    if len(plain.tokens) < _LENGTH:
        return Evidence(FAILED, "An answer ended without a stop token.", [plain])

    def held(label: str, count: int, stops: Sequence[int]) -> Request:
        # vLLM bans the model's own end tokens too, so the judge has to know of them.
        options = {"min_tokens": count, "stop_token_ids": sorted({*stops, *engine.end_tokens()})}
        return dataclasses.replace(request, label=label, options=options)

    place = _first_sights(plain.tokens)[0]
    samples = engine.generate(
        request,
        held("held back", _MIN_TOKENS, plain.tokens),
        held("one token short of its minimum", place + 1, [plain.tokens[place]]),
        held("just at its minimum", place, [plain.tokens[place]]),
    )
    if len(samples[1].tokens) <= _MIN_TOKENS:
        return Evidence(FAILED, "An answer ended before its min_tokens.", samples)
    return Evidence(PASSED, f"Stop tokens were held back for {_MIN_TOKENS} tokens.", samples)


STOP_TOKENS = Scenario(
    name="stop-tokens",
    proof="A stop token ends its own request's answer, and no other",
    run=_stop_tokens,
)
MIN_TOKENS = Scenario(
    name="min-tokens",
    proof="An answer that would stop at once goes on, and may stop as soon as it has `min_tokens`",
    run=_min_tokens,
)
