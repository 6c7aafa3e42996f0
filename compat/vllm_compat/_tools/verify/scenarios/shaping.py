"""Parameters that reshape the distribution. The judge applies them to the reference's logits."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING

from ..records import FAILED, PASSED, Evidence
from .scenario import Scenario

if TYPE_CHECKING:
    from ..engine import Engine

_NUM_DRAWS = 48
_PENALTIES = {
    "repetition_penalty": {"repetition_penalty": 1.5},
    "frequency_penalty": {"frequency_penalty": 2.0},
    "presence_penalty": {"presence_penalty": 2.0},
    # One draws repeats and the other wears them out, which tells a count from a presence.
    "opposed penalties": {"presence_penalty": -2.0, "frequency_penalty": 0.5},
}


def _truncated(engine: Engine, name: str, values: tuple[float, float]) -> Evidence:
    """Not at a temperature of 1, so that a cut which is made before the temperature shows."""
    requests = [
        engine.request(f"{name} of {value}", 14, _NUM_DRAWS, temperature=0.7, **{name: value})
        for value in values
    ]
    samples = engine.generate(engine.request("greedy", 22, 8), *requests)
    return Evidence(PASSED, f"{2 * _NUM_DRAWS} draws kept to two values of {name}.", samples)


def _top_p(engine: Engine) -> Evidence:
    return _truncated(engine, "top_p", (0.4, 0.7))


def _min_p(engine: Engine) -> Evidence:
    return _truncated(engine, "min_p", (0.4, 0.1))


def _penalties(engine: Engine) -> Evidence:
    plain = engine.request("unpenalised", 40, 64)
    penalised = [
        dataclasses.replace(plain, label=label, options=options)
        for label, options in _PENALTIES.items()
    ]
    samples = engine.generate(plain, *penalised)
    if unchanged := [each.label for each in samples[1:] if each.tokens == samples[0].tokens]:
        return Evidence(FAILED, f"The {unchanged[0]} didn't change the answer.", samples)
    return Evidence(PASSED, "Each of three penalties changed its own answer.", samples)


TOP_P = Scenario(name="top-p", proof="The draws fit each request's own `top_p`", run=_top_p)
MIN_P = Scenario(name="min-p", proof="The draws fit each request's own `min_p`", run=_min_p)
PENALTIES = Scenario(
    name="penalties",
    proof="The repetition, frequency and presence penalties each change their own request's answer",
    run=_penalties,
)
