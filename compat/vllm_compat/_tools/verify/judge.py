"""Hold an engine's answers against the reference's logits.

Each token is judged given the engine's own earlier tokens, so that a near tie spoils no others.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from .distribution import adjusted, candidates, is_within_reach
from .records import Logprobs, Sample

Logits = Callable[[Sequence[int], int], list[list[float]]]
"""As `Reference.logits`."""

_MOST_DEVIATIONS = 5.0


@dataclass(frozen=True, kw_only=True)
class WrongToken:
    request: str
    position: int
    """In the sequence that starts with the prompt, from 0."""
    got: int
    expected: int


@dataclass(frozen=True)
class Mismatch:
    account: str
    token: WrongToken | None = None


@dataclass
class _Draws:
    """How far the likelihood of the drawn tokens is from what is expected of fair draws."""

    count: int = 0
    excess: float = 0.0
    variance: float = 0.0

    def add(self, scores: dict[int, float], token: int, temperature: float) -> None:
        scores = {each: score for each, score in scores.items() if score > -math.inf}
        scaled = _log_softmax([score / temperature for score in scores.values()])
        logprobs = dict(zip(scores, scaled, strict=True))
        mean = sum(math.exp(each) * each for each in scaled)
        self.count += 1
        self.excess += logprobs.get(token, min(scaled)) - mean
        self.variance += sum(math.exp(each) * (each - mean) ** 2 for each in scaled)

    @property
    def deviations(self) -> float:
        return self.excess / math.sqrt(self.variance) if self.variance else 0.0


class Judge:
    def __init__(self, logits: Logits, vocabulary_size: int, tolerance: float) -> None:
        self._logits, self._vocabulary_size, self._tolerance = logits, vocabulary_size, tolerance

    def first_mismatch(self, samples: Sequence[Sample]) -> Mismatch | None:
        draws = _Draws()
        for sample in samples:
            if mismatch := next(self._mismatches(sample, draws), None):
                return mismatch
        if abs(draws.deviations) > _MOST_DEVIATIONS:
            way = "likelier" if draws.deviations > 0 else "less likely"
            return Mismatch(
                f"The {draws.count} sampled tokens are {way} than their temperature allows, by "
                f"{abs(draws.deviations):.1f} standard deviations."
            )
        return None

    def _mismatches(self, sample: Sample, draws: _Draws) -> Iterator[Mismatch]:
        sequence, start = [*sample.prompt, *sample.tokens], len(sample.prompt)
        if strays := [each for each in sample.tokens if not 0 <= each < self._vocabulary_size]:
            yield Mismatch(f"The request {sample.label!r} got {strays[0]}, which is no token.")
        if not sample.tokens and not sample.prompt_logprobs:
            yield from self._wrong_length(sample)
            return
        first = 1 if sample.prompt_logprobs else start
        told = dict(enumerate(sample.prompt_logprobs, 1)) | dict(enumerate(sample.logprobs, start))
        for position, row in enumerate(self._logits(sequence, first), first):
            if position >= start:
                yield from self._wrong_token(sample, position, row, draws)
            if position in told:
                where = f"At position {position} of the request {sample.label!r}"
                for account in self._wrong_logprobs(told[position], sequence[position], row):
                    yield Mismatch(f"{where}, {account}.")
        yield from self._wrong_length(sample)

    def _wrong_length(self, sample: Sample) -> Iterator[Mismatch]:
        count = len(sample.tokens)
        stops = [n for n, token in enumerate(sample.tokens, 1) if token in sample.stops]
        if stops and stops[0] < count:
            yield Mismatch(
                f"The request {sample.label!r} should have ended with new token {stops[0]}, which "
                f"is a stop token. It got {count} tokens."
            )
        if not stops and sample.length not in (None, count):
            yield Mismatch(f"The request {sample.label!r} got {count} of {sample.length} tokens.")

    def _wrong_token(
        self, sample: Sample, position: int, row: list[float], draws: _Draws
    ) -> Iterator[Mismatch]:
        number = position - len(sample.prompt)
        token = sample.tokens[number]
        scores = adjusted(sample, number, row)
        kept = candidates(sample, scores)
        if is_within_reach(sample, scores, token, self._tolerance):
            if sample.temperature:
                draws.add(kept, token, sample.temperature)
            return
        best = list(kept)
        shortfall = scores[best[-1]] - scores.get(token, -math.inf)
        if token not in scores:
            reason = "which the request doesn't allow"
        elif sample.temperature:
            reason = f"which is {shortfall:.3g} below the top {len(best)} logits"
        else:
            reason = f"whose logit is {shortfall:.3g} lower"
        yield Mismatch(
            f"New token {number + 1} of the request {sample.label!r}, at position {position}, "
            f"should be {best[0]}. It is {token}, {reason}.",
            WrongToken(request=sample.label, position=position, got=token, expected=best[0]),
        )

    def _wrong_logprobs(self, told: Logprobs, token: int, row: list[float]) -> Iterator[str]:
        expected = _log_softmax(row)
        if token not in told:
            yield f"the logprobs lack the token that is there, {token}"
        for each, logprob in told.items():
            right = expected[each] if 0 <= each < len(row) else -math.inf
            if not abs(logprob - right) <= self._tolerance:  # also for NaN
                yield f"the logprob of token {each} should be {right:.4f}, and is {logprob:.4f}"
        others = [expected[each] for each in told if each != token]
        untold = max(right for each, right in enumerate(expected) if each not in told)
        if others and untold - min(others) > self._tolerance:
            yield "the logprobs aren't those of the likeliest tokens"


def _log_softmax(scores: Sequence[float]) -> list[float]:
    highest = max(scores)
    total = highest + math.log(sum(math.exp(each - highest) for each in scores))
    return [each - total for each in scores]
