"""What a request's parameters make of the reference's logits, in the order that vLLM documents."""

import math
from collections import Counter
from collections.abc import Mapping

from .records import Sample

Scores = Mapping[int, float]


def adjusted(sample: Sample, number: int, logits: list[float]) -> dict[int, float]:
    """The score of each token that the request allows after `number` new tokens."""
    allowed = range(len(logits)) if sample.allowed is None else sample.allowed
    banned = sample.stops if number < sample.min_tokens else ()
    scores = {e: logits[e] + sample.bias.get(e, 0.0) for e in allowed if e not in banned}
    counts = Counter(sample.tokens[:number])
    for token in scores.keys() & {*sample.prompt, *counts}:
        if scores[token] > 0:
            scores[token] /= sample.repetition_penalty
        else:
            scores[token] *= sample.repetition_penalty
        if token in counts:
            scores[token] -= sample.presence_penalty + sample.frequency_penalty * counts[token]
    return scores


def candidates(sample: Sample, scores: Scores) -> dict[int, float]:
    """Those that can be drawn, the best first."""
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)[: sample.top_k or None]
    if sample.min_p:
        floor = scores[ranked[0]] + sample.temperature * math.log(sample.min_p)
        ranked = [each for each in ranked if scores[each] >= floor]
    if sample.top_p < 1:
        weights = [math.exp((scores[e] - scores[ranked[0]]) / sample.temperature) for e in ranked]
        wanted, count = sample.top_p * sum(weights), 0
        while wanted > 0 and count < len(weights):
            wanted -= weights[count]
            count += 1
        ranked = ranked[:count]
    return {each: scores[each] for each in ranked}


def is_within_reach(sample: Sample, scores: Scores, token: int, tolerance: float) -> bool:
    """Whether it could be a candidate, if each gap between scores may be off by the tolerance."""
    if token not in scores:
        return False
    above = [each for each in scores.values() if each > scores[token] + tolerance]
    if not above:
        return True
    if 0 < sample.top_k <= len(above):
        return False
    best, temperature = max(above), sample.temperature
    if sample.min_p and scores[token] + tolerance < best + temperature * math.log(sample.min_p):
        return False
    if sample.top_p == 1:
        return True
    # At best, the tokens that are surely above it lose the tolerance to all the others.
    ahead = sum(math.exp((each - best) / temperature) for each in above)
    rest = (each + tolerance for each in scores.values() if each <= scores[token] + tolerance)
    behind = sum(math.exp((each - best) / temperature) for each in rest)
    return ahead < sample.top_p * (ahead + behind)
