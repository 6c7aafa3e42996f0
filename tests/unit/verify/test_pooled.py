"""When two pooled outputs agree, in one run and beside a record."""

import json
import math

import pytest

from vllm_compat._tools.verify.pooled import (
    Output,
    difference_from_the_record,
    first_difference,
    to_keep,
    worthless,
)


def outputs(*rows):
    return {f"p{n}": Output([len(row)], list(row)) for n, row in enumerate(rows)}


def kept(may_lack_rows=False, **by_task):
    return json.loads(json.dumps(to_keep(by_task, may_lack_rows=may_lack_rows)))


RIGHT, OTHER = outputs([3, -3], [3, 3]), outputs([3, -3], [3, 2])


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_the_tolerance_follows_the_size_of_the_values(scale):
    right = outputs([scale], [0.0], [-scale], [0.0])
    for error, agrees in [(0.07, True), (0.08, False), (math.nan, False)]:
        got = outputs([scale], [error * scale])
        assert (first_difference(right, got, 0.1) is None) == agrees


def test_another_shape_is_told():
    got = {"p0": Output([1, 2], [3, -3])}
    assert "should have the shape (2,), and has (1, 2)" in first_difference(RIGHT, got, 1)


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([[1, 2], [math.inf, 2]], "isn't finite"),
        ([[0, 0], [0, 0, 0]], "every value"),
        ([[1, 2], [1, 2]], "every prompt"),
    ],
)
def test_outputs_that_any_model_could_give_prove_nothing(rows, reason):
    assert reason in worthless(outputs(*rows))
    assert worthless(RIGHT) is None


def test_a_record_keeps_a_few_values_from_all_over_a_large_output():
    rows = [math.sin(n) for n in range(100_000)]
    then = kept(token_embed=outputs(rows))
    assert len(json.dumps(then)) < 1000
    assert difference_from_the_record(then, kept(token_embed=outputs(rows)), 0) is None
    spoilt = kept(token_embed=outputs(rows[:90_000] + [0] * 10_000))
    assert "For the task token_embed" in difference_from_the_record(then, spoilt, 0.002)


@pytest.mark.parametrize(
    ("then", "now", "told"),
    [
        (kept(embed=RIGHT), kept(embed=RIGHT, token_embed=OTHER), None),
        (kept(embed=RIGHT), kept(embed=OTHER), "'p1' should be 3, and is 2"),
        (kept(embed=RIGHT), kept(classify=RIGHT), "has the task embed"),
        (kept(embed=RIGHT, token_embed=RIGHT), kept(embed=RIGHT), "has the task token_embed"),
        (kept(embed=RIGHT, token_embed=RIGHT), kept(True, embed=RIGHT), None),
        (kept(token_embed=RIGHT), kept(True, embed=RIGHT), "has the task token_embed"),
        (kept(token_classify=RIGHT), kept(True, encode=RIGHT), None),
        (kept(True, encode=RIGHT), kept(token_classify=OTHER), "should be 3"),
        (kept(), kept(embed=RIGHT), "damaged"),
        (kept(embed={}), kept(embed=RIGHT), "damaged"),
        ([], kept(embed=RIGHT), "damaged"),
    ],
)
def test_each_recorded_task_is_held(then, now, told):
    difference = difference_from_the_record(then, now, 0.002)
    assert difference is None if told is None else told in difference
