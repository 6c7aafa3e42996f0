"""The judge, against a made-up model of six tokens."""

import math
import random

import pytest

from vllm_compat._tools.verify.distribution import adjusted, candidates, is_within_reach
from vllm_compat._tools.verify.judge import Judge, WrongToken
from vllm_compat._tools.verify.records import Sample


def row_after(token):
    """The next token is the likeliest, and each later one is half a logit less so."""
    return [-0.5 * ((each - token - 1) % 6) for each in range(6)]


def logprobs_after(token, count=3):
    row = row_after(token)
    total = math.log(sum(map(math.exp, row)))
    best = sorted(range(6), key=row.__getitem__)[-count:]
    return {each: row[each] - total for each in best}


def mismatch(tokens, tolerance=0.01, **fields):
    def logits(sequence, first):
        return [row_after(each) for each in sequence[first - 1 : -1]]

    fields = {"length": len(tokens), **fields}
    sample = Sample(label="it", prompt=[5, 0], tokens=tokens, **fields)
    return Judge(logits, 6, tolerance).first_mismatch([sample])


def test_the_first_wrong_token_is_told_and_later_ones_follow_the_engines_own():
    assert mismatch([1, 2, 3]) is None
    wrong = mismatch([1, 3, 5])
    assert wrong.token == WrongToken(request="it", position=3, got=3, expected=2)
    assert wrong.account.endswith("should be 2. It is 3, whose logit is 0.5 lower.")
    assert mismatch([1, 3, 4], tolerance=0.5) is None
    assert mismatch([1, 3, 4], tolerance=0.49) is not None


@pytest.mark.parametrize(
    ("tokens", "fields", "told"),
    [
        ([1, 2], {"length": 3}, "got 2 of 3 tokens"),
        ([], {"length": 3}, "got 0 of 3 tokens"),
        ([1, -1], {}, "-1, which is no token"),
        ([1], {"allowed": [3, 4]}, "should be 3. It is 1, which the request doesn't allow"),
        ([1], {"bias": {2: 1.0}}, "should be 2"),
        ([4], {"temperature": 1.0, "top_k": 2}, "is 1 below the top 2 logits"),
        ([4], {"temperature": 1.0, "top_k": 0, "top_p": 0.8}, "below the top 3 logits"),
        ([3], {"temperature": 0.5, "top_k": 0, "top_p": 0.8}, "below the top 2 logits"),
        ([4], {"temperature": 1.0, "top_k": 0, "min_p": 0.3}, "below the top 3 logits"),
        ([3], {"temperature": 0.5, "top_k": 0, "min_p": 0.3}, "below the top 2 logits"),
        ([1, 2, 3], {"stops": [2]}, "should have ended with new token 2"),
        ([1], {"stops": [2], "length": 3}, "got 1 of 3 tokens"),
        ([1, 2], {"stops": [2], "min_tokens": 2}, "should be 3. It is 2, which the request"),
        ([1, 3], {"stops": [2], "min_tokens": 1}, "should be 2"),
        ([1], {"logprobs": [{**logprobs_after(0), 2: math.nan}]}, "token 2 should be"),
        ([1], {"logprobs": [{2: logprobs_after(0)[2]}]}, "lack the token that is there, 1"),
        ([1], {"logprobs": [{n: logprobs_after(0)[n] for n in (1, 3)}]}, "likeliest tokens"),
        ([1], {"prompt_logprobs": [logprobs_after(4)]}, "At position 1"),
    ],
)
def test_each_way_to_be_wrong(tokens, fields, told):
    assert told in mismatch(tokens, **fields).account


def test_penalties_are_as_vllm_documents_them():
    sample = Sample(
        label="it",
        prompt=[0, 1],
        tokens=[2, 3, 3, 4],
        length=4,
        repetition_penalty=2.0,
        frequency_penalty=0.25,
        presence_penalty=1.0,
    )
    scores = adjusted(sample, 3, [4.0, -4.0, 4.0, 4.0, 4.0])
    assert scores == {0: 2.0, 1: -8.0, 2: 0.75, 3: 0.5, 4: 4.0}


@pytest.mark.parametrize("seed", range(20))
def test_an_error_within_the_tolerance_never_puts_a_candidate_out_of_reach(seed):
    generator = random.Random(seed)
    cut = generator.choice([{"top_p": generator.random()}, {"min_p": generator.random()}])
    sample = Sample(label="it", prompt=[], tokens=[], length=0, temperature=0.7, top_k=0, **cut)
    right = {each: generator.gauss(0, 1.5) for each in range(64)}
    exact = {each for each in right if is_within_reach(sample, right, each, 0.0)}
    assert exact == set(candidates(sample, right))
    for _ in range(20):
        seen = {each: score + generator.choice([-0.24, 0.24]) for each, score in right.items()}
        assert all(is_within_reach(sample, right, each, 0.5) for each in candidates(sample, seen))


def test_each_way_to_be_right():
    assert mismatch([3], temperature=1.0, top_k=0, top_p=0.8) is None
    assert mismatch([3], temperature=1.0, top_k=0, min_p=0.3) is None
    assert mismatch([1, 2], stops=[2], min_tokens=1, length=9) is None
    assert mismatch([1, 3, 4], stops=[2], min_tokens=2) is None
    assert mismatch([3], allowed=[3, 4]) is None
    assert mismatch([2], bias={2: 1.0}) is None
    assert mismatch([1], length=None) is None
    assert mismatch([1], logprobs=[logprobs_after(0)], prompt_logprobs=[logprobs_after(5)]) is None


@pytest.mark.parametrize("seed", range(20))
def test_fair_draws_pass_and_those_at_another_temperature_fail(seed):
    def drawn(temperature):
        generator, tokens = random.Random(seed), [0]
        weights = [math.exp(-0.5 * rank / temperature) for rank in range(5)]
        for rank in generator.choices(range(5), weights, k=256):
            tokens.append((tokens[-1] + 1 + rank) % 6)
        return mismatch(tokens[1:], temperature=0.4, top_k=5)

    assert drawn(0.4) is None
    assert "less likely" in drawn(1.0).account
    assert "likelier" in drawn(0.01).account
