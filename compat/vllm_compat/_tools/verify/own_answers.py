"""Compare two answers to one request, where no reference knows what the answer should be.

An answer can't be forced along another's tokens, since a logits processor tells a prompt from an
output. So two are compared up to where they part, and they may part only with the same scores.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .records import Logprobs, Sample

NUM_SCORES = 5


@dataclass(frozen=True, kw_only=True)
class Answer:
    prompt: Sequence[int]
    temperature: float
    tokens: Sequence[int]
    scores: Sequence[Logprobs]
    """For each token, the likeliest that were possible there, after the processors."""

    @classmethod
    def of(cls, sample: Sample) -> "Answer":
        scores = [
            {token: round(score, 4) for token, score in row.items() if math.isfinite(score)}
            for row in sample.logprobs
        ]
        return cls(
            prompt=sample.prompt,
            temperature=sample.temperature,
            tokens=sample.tokens,
            scores=scores,
        )

    @classmethod
    def from_json(cls, kept: Mapping[str, Any]) -> "Answer":
        scores = [{int(token): score for token, score in row.items()} for row in kept["scores"]]
        return cls(**{**kept, "scores": scores})

    def as_json(self) -> dict[str, object]:
        scores = [{str(token): score for token, score in row.items()} for row in self.scores]
        return {**vars(self), "scores": scores}

    @property
    def narrowest_lead(self) -> float:
        """How near the answer comes to a tie."""
        rows = [sorted(row.values()) for row in self.scores if len(row) > 1]
        return min((row[-1] - row[-2] for row in rows), default=math.inf)


def num_shared(first: Answer, second: Answer) -> int:
    """How many tokens they have in common before they part."""
    pairs = list(zip(first.tokens, second.tokens, strict=False))
    return next((count for count, (one, other) in enumerate(pairs) if one != other), len(pairs))


def difference(expected: Answer, got: Answer, tolerance: float) -> str | None:
    """None if they are the same, or part at a near tie or at another draw from the same odds."""
    count = num_shared(expected, got)
    if count < min(len(expected.tokens), len(got.tokens)):
        if _may_part(expected, got, count, tolerance):
            return None
        return (
            f"new token {count + 1} should be {expected.tokens[count]}, and is {got.tokens[count]}"
        )
    if len(expected.tokens) != len(got.tokens):
        return f"the answer should have {len(expected.tokens)} tokens, and has {len(got.tokens)}"
    return None


def _may_part(first: Answer, second: Answer, place: int, tolerance: float) -> bool:
    if place >= min(len(first.scores), len(second.scores)):
        return False
    rows = first.scores[place], second.scores[place]
    tokens = first.tokens[place], second.tokens[place]
    # Each may be off by the tolerance, and a temperature divides the errors too.
    slack = 2 * tolerance / min(first.temperature or 1, 1)
    if first.temperature:
        is_drawn = all(token in row for token, row in zip(tokens, rows, strict=True))
        return is_drawn and _fits(*rows, slack) and _fits(*rows[::-1], slack)
    return all(
        _score(row, token) >= max(row.values(), default=math.inf) - slack
        for row in rows
        for token in tokens
    )


def _fits(row: Logprobs, other: Logprobs, slack: float) -> bool:
    return all(score <= _score(other, token) + slack for token, score in row.items())


def _score(row: Logprobs, token: int) -> float:
    """For a token that isn't among the likeliest, the most that it can have."""
    if token in row:
        return row[token]
    return sorted(row.values())[-NUM_SCORES] if len(row) >= NUM_SCORES else -math.inf
