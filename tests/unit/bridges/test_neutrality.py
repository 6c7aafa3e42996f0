"""Which defaults are proven to ask for what the other release does."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridges.codebase import Codebase
from bridges.neutrality import Neutrality
from made_up import files_of
from vllm_compat._tools.index.model.symbols import Symbol


def is_proven(lacking, having, default, home="f"):
    having, lacking = (Codebase(files_of({"a.py": textwrap.dedent(s)})) for s in (having, lacking))
    return Neutrality(having, lacking).is_proven(Symbol("vllm.a", home), "p", default)


def f(parameters, *lines):
    return f"def f({parameters}):\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("old", "new", "default", "expected"),
    [
        (["return a"], ["if p: a += 1", "return a"], "False", True),
        (["return a"], ["if p: a += 1", "return a"], "True", False),
        (["return a"], ["if a and p is not None: a += p", "return a"], "None", True),
        (["return a * 2"], ["return a * p"], "2", True),
        (["return a * 2"], ["return a * p"], "3", False),
        (["return g(a)"], ["return p or g(a)"], "None", True),
        (["return a"], ["return a"], "0", True),
        # The default turns off what the older release always did.
        (["load(a)", "return a"], ["if p: load(a)", "return a"], "False", False),
        (["load(a)", "return a"], ["if p: start_loading(a)", "return a"], "False", False),
        (["load(a)", "return a"], ["if p: load(a)", "return a"], "True", True),
        (["load(a)"], ["if not p: return", "load(a)"], "False", False),
        # It turns on a gate that the older release lacks.
        (["return a"], ["if not p: raise ValueError", "return a"], "False", False),
        # The other release gets the value from elsewhere.
        (["p = a.setting", "return -a if p else a"], ["return -a if p else a"], "False", False),
        (["return -a if a.setting else a"], ["return -a if p else a"], "False", False),
        (["return a"], ["p = p or a", "return p"], "None", False),
        (["return locals()"], ["return locals()"], "0", False),
        (["return foreign(a)"], ["return foreign(a, p=p)"], "None", False),
    ],
)
def test_a_parameter(old, new, default, expected):
    assert is_proven(f("a", *old), f(f"a, p={default}", *new), default) is expected


@pytest.mark.parametrize("call", ["g(a, p)", "g(a, q=p)"])
@pytest.mark.parametrize(("default", "expected"), [("False", True), ("True", False)])
@pytest.mark.parametrize("had_it", [False, True])
def test_a_value_is_followed_into_a_call(call, default, expected, had_it):
    taking = "def g(a, q=False):\n    if q: a += 1\n    return a\n"
    old = f("a", "return g(a)") + (taking if had_it else "def g(a): return a\n")
    assert is_proven(old, f(f"a, p={default}", f"return {call}") + taking, default) is expected


@pytest.mark.parametrize(
    ("reader", "expected"),
    [
        (["if a.p: a.n += 1", "run(a)"], True),
        (['if getattr(a, "p", None): a.n += 1', "run(a)"], True),
        (["if a.p: run(a)"], False),
        (["a.p = a.n > 1", "if a.p: a.n += 1", "run(a)"], False),
        (["run(a)"], False),
        (["b = Step(1, p=a.n > 1)", "if a.p: a.n += 1", "run(a)"], False),
    ],
)
def test_a_records_field_is_followed_to_its_readers(reader, expected):
    old = "class Step:\n    n: int\n" + f("a", "run(a)")
    new = "class Step:\n    n: int\n    p: bool = False\n" + f("a", *reader)
    assert is_proven(old, new, "False", "Step") is expected


@pytest.mark.parametrize(("body", "expected"), [("if p: a += 1", True), ("a += p + 1", False)])
def test_a_hooks_parameter_is_judged_by_its_overrides(body, expected):
    source = "class Base:\n  def f(self, {0}): ...\nclass Real(Base):\n  def f(self, {0}):\n{1}"
    old = source.format("a", "    return a")
    new = source.format("a, p=0", f"    {body}\n    return a")
    assert is_proven(old, new, "0", "Base.f") is expected


STEPS = st.sampled_from(["a += 1", "a *= 3", "a -= 7", "return a"])
TESTS = st.sampled_from(["p", "not p", "p is None", "p == 1", "a > 1 and p", "p or a > 1"])


@settings(max_examples=300)
@given(st.data())
def test_a_proven_default_gives_the_older_releases_results(data):
    """Each older statement stays, or goes under a test of `p`; new ones come only under one."""
    old = data.draw(st.lists(STEPS, max_size=3, unique=True))
    new = []
    for step in old:
        new.append(data.draw(st.just(step) | TESTS.map(lambda test, s=step: f"if {test}: {s}")))
    for test, step in data.draw(st.lists(st.tuples(TESTS, STEPS), max_size=2)):
        new.insert(data.draw(st.integers(0, len(new))), f"if {test}: {step}")
    default = data.draw(st.sampled_from(["None", "0", "1"]))
    sources = f("a", *old, "return -a"), f(f"a, p={default}", *new, "return -a")
    if is_proven(*sources, default):
        before, after = ({} for _ in sources)
        exec(sources[0], before)
        exec(sources[1], after)
        assert [before["f"](a) for a in range(4)] == [after["f"](a) for a in range(4)]
