"""When two answers to one of the plugin's own requests count as the same."""

import json

import pytest

from vllm_compat import UsageError
from vllm_compat._tools.verify.own_answers import Answer, difference
from vllm_compat._tools.verify.records import Sample
from vllm_compat._tools.verify.settings import from_table

TOLERANCE = 0.002
CLEAR, TIED = {1: -0.5, 2: -1.5}, {1: -0.7, 2: -0.701}


def answer(tokens, *scores, temperature=0.0):
    return Answer(prompt=[5], temperature=temperature, tokens=tokens, scores=scores)


def differs(expected, got):
    return difference(expected, got, TOLERANCE)


def test_greedy_answers_may_part_only_where_both_have_a_near_tie():
    tied = answer([1, 1, 1], CLEAR, TIED, CLEAR)
    assert differs(tied, answer([1, 2, 9], CLEAR, {1: -0.701, 2: -0.7}, {9: 0.0})) is None
    for scores in ({1: -1.5, 2: -0.5}, {2: 0.0}):
        got = answer([1, 2, 1], CLEAR, scores, CLEAR)
        assert differs(tied, got) == "new token 2 should be 1, and is 2"
        assert differs(got, tied) == "new token 2 should be 2, and is 1"


def test_scores_that_ignore_the_processor_excuse_nothing():
    assert differs(answer([1], CLEAR), answer([2], CLEAR))
    assert differs(answer([1]), answer([2]))


def test_sampled_answers_may_part_only_with_the_same_odds():
    drawn = answer([1], CLEAR, temperature=1.0)
    assert differs(drawn, answer([2], {1: -0.501, 2: -1.499}, temperature=1.0)) is None
    for scores in ({1: -1.5, 2: -0.5}, {**CLEAR, 3: -2.0}, {2: 0.0}):
        assert differs(drawn, answer([2], scores, temperature=1.0))
    assert differs(drawn, answer([3], CLEAR, temperature=1.0))


def test_an_answer_that_ends_sooner_differs():
    assert "have 2 tokens, and has 1" in differs(answer([1, 1], CLEAR, CLEAR), answer([1], CLEAR))


def test_an_answer_comes_back_from_strict_json_without_its_impossible_tokens():
    scores = [{1: 0.0, 2: float("-inf")}, TIED]
    taken = Answer.of(Sample(label="", prompt=[5], tokens=[1, 1], length=2, logprobs=scores))
    back = Answer.from_json(json.loads(json.dumps(taken.as_json(), allow_nan=False)))
    assert back == taken
    assert back.scores[0] == {1: 0.0}
    assert back.narrowest_lead == pytest.approx(0.001)


@pytest.mark.parametrize(
    ("requests", "words"),
    [
        ({"extra_args": {}}, "must be a list of tables"),
        ([{"seed": 1}, {"n": 2}], "entry 2 of requests, n can't be set"),
        ([{"max_tokens": 500}], "max_tokens must be from 1"),
        ([{"prompt_ends_with": "<think>"}], "token ids"),
        ([{}], "no option switches the plugin on"),
    ],
)
def test_a_bad_entry_is_named(tmp_path, requests, words):
    with pytest.raises(UsageError, match=words):
        from_table({"requests": requests}, "the table", tmp_path)
