"""A model's highest logits on fixed sequences. No sampled token enters, so a tie can't matter."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

from ..asking import random_prompt
from ..judge import Logits
from ..settings import MAX_MODEL_LEN

_LENGTHS = (33, 150, 500)
_NUM_POSITIONS, _NUM_TOKENS, _DIGITS = 32, 3, 5


@dataclass(frozen=True)
class Scores:
    """Of the last positions of one seeded sequence."""

    length: int
    rows: Sequence[dict[int, float]]
    """For each position, the logits of its likeliest tokens, the highest first."""


def take_scores(logits: Logits, vocabulary_size: int, context: int) -> list[Scores]:
    scores = []
    for length in (min(each, context - MAX_MODEL_LEN + _LENGTHS[-1]) for each in _LENGTHS):
        rows = _last_rows(logits, vocabulary_size, length, _NUM_POSITIONS)
        scores.append(Scores(length, list(map(_highest, rows))))
    return scores


def worthless(logits: Logits, vocabulary_size: int, tolerance: float) -> str | None:
    """Why a record of these would prove nothing."""
    rows = _last_rows(logits, vocabulary_size, _LENGTHS[0], _NUM_POSITIONS)
    if all(max(row) - min(row) <= tolerance for row in rows):
        return "The model's logits are all within the tolerance, so any token would pass."
    if all(row == rows[0] for row in rows):
        return "The model's logits are the same after any tokens."
    return None


def first_difference(
    recorded: Sequence[Scores], logits: Logits, vocabulary_size: int, tolerance: float
) -> str | None:
    for scores in recorded:
        rows = _last_rows(logits, vocabulary_size, scores.length, len(scores.rows))
        first = scores.length - len(rows)
        for position, (then, now) in enumerate(zip(scores.rows, rows, strict=True), first):
            if difference := _difference(then, now, tolerance):
                return f"At position {position} of {scores.length} fixed tokens, {difference}."
    return None


def _last_rows(logits: Logits, vocabulary_size: int, length: int, count: int) -> list[list[float]]:
    return logits(random_prompt(f"recorded {length}", length, vocabulary_size), length - count)


def _highest(row: Sequence[float]) -> dict[int, float]:
    tokens = heapq.nlargest(_NUM_TOKENS, range(len(row)), key=row.__getitem__)
    return {token: round(row[token], _DIGITS) for token in tokens}


def _difference(then: dict[int, float], now: Sequence[float], tolerance: float) -> str | None:
    margin = tolerance + 10**-_DIGITS
    for token, logit in then.items():
        if token >= len(now):
            return f"there is no token {token}"
        if not abs(now[token] - logit) <= margin:  # also for NaN
            return f"the logit of token {token} should be {logit:.4f}, and is {now[token]:.4f}"
    ceiling = min(then.values())
    for token, logit in enumerate(now):
        if token not in then and not logit <= ceiling + margin:
            return f"the logit of token {token} should be below {ceiling:.4f}, and is {logit:.4f}"
    return None
