"""Deprecation periods, and the advice for a name whose place another has taken."""

import pytest

from vllm_compat import UnsupportedError, UsageError, adapt_call, adapt_override
from vllm_compat._tools.index.derive.drift import reviewed
from vllm_compat._tools.index.derive.drift.reviewed import LookAlike, Rename

OLD, NEW = (f"def f(a, {name}=None): return {name}" for name in ("old", "new"))
BOTH = "def f(a, old=None, new=None): return new"


@pytest.mark.parametrize("version", [None, "0.1.dev1"])
@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_rename_is_followed_through_its_deprecation(history, monkeypatch, number, version):
    monkeypatch.setattr(reviewed, "RENAMES", [Rename("2.0", "old", "new")])
    call = adapt_call(history(OLD, BOTH, NEW).install(number, version).f)
    assert call(0, old=7) == call(0, new=7) == 7
    assert call(0, old=7, new=None) == call(0, old=None, new=7) == 7
    with pytest.raises(UsageError, match="got both"):
        call(0, old=7, new=8)


@pytest.mark.parametrize("sources", [(OLD, NEW), (OLD, f"{BOTH} or 2 * old", NEW)])
def test_a_look_alike_is_named_and_no_hint_is_advised(history, monkeypatch, sources):
    monkeypatch.setattr(reviewed, "LOOK_ALIKES", [LookAlike("2.0", "old", "new", "it is doubled")])
    releases = history(*sources)
    for number, lacking, heir in ((1, "new", "old"), (len(sources), "old", "new")):
        function = releases.install(number).f
        with pytest.raises(UnsupportedError, match=f"{heir!r} stands in its place.*doubled") as e:
            adapt_call(function)(0, **{lacking: 7})
        assert "hints=" not in str(e.value)
        assert "renamed=" not in str(e.value)
        # Once each has a value of its own, a hint loses nothing.
        with pytest.raises(UnsupportedError, match=rf'hints=\["{lacking}"\]'):
            adapt_call(function)(0, old=7, new=14)
        assert adapt_call(function, hints=[lacking])(0, old=7, new=14) == (7 if number == 1 else 14)


def test_the_one_name_that_came_as_another_left_is_a_likely_successor(history):
    with pytest.raises(UnsupportedError, match=r'renamed=\{"old": "new"\}') as e:
        adapt_call(history(OLD, NEW).install(2).f)(0, old=7)
    assert "hints=" not in str(e.value)


def test_an_override_is_given_no_value_for_a_look_alike(history, monkeypatch):
    monkeypatch.setattr(reviewed, "LOOK_ALIKES", [LookAlike("2.0", "old", "new", "it is doubled")])
    source = "class Base:\n    def run(self, {0}=None): ..."
    base = history(source.format("old"), source.format("new")).install(2).Base
    with pytest.raises((UnsupportedError, RuntimeError)) as e:  # Python 3.11 wraps it
        type("Mine", (base,), {"run": adapt_override(lambda self, old: old)})
    assert "it is doubled" in str(e.value.__cause__ or e.value)

    mine = type("Mine", (base,), {"run": adapt_override(lambda self, old=None: old)})
    with pytest.raises(UnsupportedError, match="it is doubled") as e:
        mine().run(new=14)
    assert "hints=" not in str(e.value)
