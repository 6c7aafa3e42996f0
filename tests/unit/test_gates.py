import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vllm_compat import Devices, Gate, PatchSet, UnknownVersionError, UnsupportedError, UsageError


def test_a_gate_is_evaluated_on_each_use_and_says_why(monkeypatch):
    monkeypatch.setenv("VLLM_VERSION", "0.19.1")
    monkeypatch.delenv("SWITCH", raising=False)
    gate = ">=0.20" | Gate.env("SWITCH", "1")
    assert gate.why_not() == "vLLM 0.19.1 is not in >=0.20, and SWITCH is unset, not '1'"
    assert Gate.env("SWITCH", "0", default="0")
    monkeypatch.setenv("SWITCH", "1")
    assert gate and gate.why_not() is None
    assert (~gate).why_not() == "SWITCH is '1'"


def test_a_package_is_found_without_being_imported(write_modules):
    write_modules({"pkg/__init__.py": "raise SystemExit", "pkg/space/inner.py": ""})
    assert Gate.package("pkg") and Gate.package("pkg.space.inner")
    assert Gate.package("pkg.other").why_not() == "pkg.other is not installed"
    assert not Gate.package("pkg.space.inner.deeper")
    assert "pkg" not in sys.modules


def test_mistakes_are_errors_and_not_false():
    devices = Devices("A2", "310P", detect=lambda: "a2")
    with pytest.raises(UsageError, match="Did you mean '310P'"):
        devices.gate("310p")
    with pytest.raises(UnsupportedError, match="detected device 'a2'"):
        bool(devices.gate("A2"))
    with pytest.raises(UsageError, match="not a range"):
        Gate.vllm("=>0.20")
    with pytest.raises(UsageError, match="strings"):
        Gate.env("SWITCH", 1)
    with pytest.raises(UsageError, match="Combine gates"):
        PatchSet("p").wrap("a:b", when=not Gate.package("json"), reason="")
    gate = ~Gate.vllm(">=0.20")
    with pytest.raises(UnknownVersionError):
        bool(gate)


def _joined(parts):
    pairs = st.tuples(parts, parts)
    return (
        parts.map(lambda a: (~a[0], not a[1]))
        | pairs.map(lambda p: (p[0][0] & p[1][0], p[0][1] and p[1][1]))
        | pairs.map(lambda p: (p[0][0] | p[1][0], p[0][1] or p[1][1]))
    )


@given(st.recursive(st.booleans().map(lambda v: (Gate.probe(bool, v), v)), _joined, max_leaves=8))
def test_gates_combine_as_booleans_do(pair):
    gate, expected = pair
    assert bool(gate) == (gate.why_not() is None) == expected
