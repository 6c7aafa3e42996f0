import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vllm_compat import UnsupportedError, UsageError, adapt_call


@dataclasses.dataclass
class Spec:
    size: int
    log_stats: bool = False


def test_neutral_values_and_hints_are_dropped():
    build = adapt_call(Spec, neutral={"use_mla": False, "extras": []}, hints="pin_memory")
    assert build(4, use_mla=False, extras=[], pin_memory=True) == Spec(4)


@pytest.mark.parametrize("value", [True, None, "", np.zeros(3), np.zeros(1), [np.zeros(2)]])
def test_anything_else_raises_with_the_releases(monkeypatch, value):
    monkeypatch.setenv("VLLM_VERSION", "0.19.1")
    build = adapt_call(Spec, neutral={"use_mla": False}, releases={"use_mla": "<0.11"})
    with pytest.raises(UnsupportedError, match=r"Spec .* 'use_mla' in vLLM 0\.19\.1.*vLLM <0\.11"):
        build(4, use_mla=value)


def test_errors_need_no_known_version():
    with pytest.raises(UnsupportedError, match=r"'other' in this vLLM \(version unknown\)"):
        adapt_call(Spec)(4, other=None)


@pytest.mark.parametrize("pair", [("log_stats", "collect_stats"), ("collect_stats", "log_stats")])
def test_either_spelling(pair):
    build = adapt_call(Spec, renamed=dict([pair]))
    assert build(4, collect_stats=True) == build(4, log_stats=True) == Spec(4, True)
    with pytest.raises(UsageError, match="both"):
        build(4, collect_stats=True, log_stats=False)


def test_kwargs_cannot_swallow_an_argument_declared_as_drifting():
    call = adapt_call(lambda **kwargs: kwargs, neutral={"scale": 1.0})
    assert call(scale=1, other=2) == {"other": 2}
    with pytest.raises(UnsupportedError):
        call(scale=2)


names = st.sampled_from("abcde")


@given(st.sets(names), st.dictionaries(names, st.integers(0, 1)))
def test_a_value_either_arrives_or_is_neutral_or_raises(taken, given_values):
    record = dataclasses.make_dataclass("Record", [(name, int, 0) for name in sorted(taken)])
    build = adapt_call(record, neutral=dict.fromkeys("abcde", 0))
    meant = {name for name, value in given_values.items() if value}
    if meant <= taken:
        assert {name for name, value in vars(build(**given_values)).items() if value} == meant
    else:
        with pytest.raises(UnsupportedError):
            build(**given_values)
