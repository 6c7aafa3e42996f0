"""Patches among other people's monkeypatches, references and reloads."""

import functools
import importlib
import pickle
import sys
import types
from dataclasses import dataclass, field
from unittest import mock

import pytest
import wrapt
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from vllm_compat import PatchError, PatchSet
from vllm_compat._core.journal import undoing

TARGET = """
def f(): return []
def count(n): return [] if n == 0 else [n, *count(n - 1)]
def kernel(x): return "plain"
class Jit:
    def __getitem__(self, grid): return lambda x: "jit"
jit = Jit()
class Base:
    def method(self): return []
    @staticmethod
    def main(): return []
"""
HOLDER = """
import functools
from .target import f
class Registry:
    def __init__(self): self.entries = {"f": (0, f)}
class Holder:
    static = staticmethod(f)
    def method(self, call=f): return call()
def closing(call): return lambda: call()
def keyword(*, call=f): return call()
TABLE, LIST, registry = {"f": f}, [f], Registry()
closure, partial = closing(f), functools.partial(f)
def results():
    calls = TABLE["f"], LIST[0], registry.entries["f"][1], closure, partial, keyword
    return [call() for call in (*calls, Holder.static, Holder().method)]
"""
STYLES = {
    "closure": "def make(old): return lambda *a: [*old(*a), TAG]\nnew = make(owner.NAME)",
    "global": "old = owner.NAME\ndef new(*a): return [*old(*a), TAG]",
    "default": "def new(*a, old=owner.NAME): return [*old(*a), TAG]",
    "wraps": "old = owner.NAME\n@functools.wraps(old)\ndef new(*a): return [*old(*a), TAG]",
    "table": "saved = {'f': owner.NAME}\ndef new(*a): return [*saved['f'](*a), TAG]",
    "partial": "new = functools.partial(lambda old, *a: [*old(*a), TAG], owner.NAME)",
    "mock": "old = owner.NAME\nnew = mock.Mock(side_effect=lambda *a: [*old(*a), TAG])",
    "drops": "def new(*a): return [TAG]",
    "drops in disguise": "@functools.wraps(owner.NAME)\ndef new(*a): return [TAG]",
    "drops as a mock": "new = mock.Mock(return_value=[TAG])",
}
KEEPING = [style for style in STYLES if not style.startswith("drops")]


@pytest.fixture
def lib(write_modules):
    files = {"__init__": "", "target": TARGET, "user": "from .target import f", "holder": HOLDER}
    write_modules({f"lib/{name}.py": text for name, text in files.items()})
    importlib.import_module("lib.user")
    with undoing():
        yield sys.modules["lib"]
    forget("third")


def forget(package):
    for name in [name for name in sys.modules if name.split(".")[0] == package]:
        del sys.modules[name]


def monkeypatch_in(style, owner, tag="third", name="f"):
    module = sys.modules[f"third.{tag}"] = types.ModuleType(f"third.{tag}")
    vars(module).update(owner=owner, TAG=tag, functools=functools, mock=mock)
    exec(STYLES[style].replace("NAME", name), vars(module))
    setattr(owner, name, module.new)


def wrap(tag, target="f"):
    patches = PatchSet(tag)
    patches.wrap(f"lib.target:{target}", reason="")(
        lambda original, *a, **k: [*original(*a, **k), tag]
    )
    patches.apply()
    return patches


def replace(replacement, target="f"):
    patches = PatchSet("replacing")
    patches.replace(f"lib.target:{target}", reason="")(replacement)
    patches.apply()
    return patches


def state(patches):
    [status] = patches.status()
    return status.state


@pytest.mark.parametrize("style", KEEPING)
def test_patches_compose_around_a_monkeypatch_and_come_off_beneath_it(lib, style):
    first = wrap("first")
    monkeypatch_in(style, lib.target)
    if style in ("partial", "mock"):
        assert "inside a " in first.status()[0].detail
    second = wrap("second")
    assert lib.target.f() == lib.user.f() == ["first", "third", "second"]
    assert state(first) == state(second) == "applied"
    first.undo()
    assert lib.target.f() == ["third", "second"]
    second.undo()
    assert (lib.target.f(), lib.user.f()) == (["third"], [])


@pytest.mark.parametrize("style", KEEPING)
def test_a_patch_reaches_the_aliases_that_an_earlier_monkeypatch_missed(lib, style):
    monkeypatch_in(style, lib.target)
    wrap("mine")
    assert lib.target.f() == lib.user.f() == ["third", "mine"]
    assert pickle.loads(pickle.dumps(lib.target.f)) is lib.target.f


@pytest.mark.parametrize("style", sorted(STYLES.keys() - KEEPING))
def test_an_overwritten_patch_says_so_until_it_is_applied_again(lib, style):
    patches = wrap("mine")
    monkeypatch_in(style, lib.target)
    [status] = patches.status()
    assert status.state == "overwritten" and "lib.target:f is now" in status.detail
    patches.apply()
    assert lib.target.f() == lib.user.f() == ["third", "mine"]
    assert state(patches) == "applied"


@pytest.mark.parametrize("autospec", [None, True])
def test_the_state_follows_mock_patch(lib, autospec):
    patches = wrap("mine")
    with mock.patch("lib.target.f", autospec=autospec):
        assert state(patches) == "overwritten"
    with mock.patch("lib.target.f", autospec=autospec, side_effect=lib.target.f):
        assert (state(patches), lib.target.f()) == ("applied", ["mine"])
        patches.undo()
    assert lib.target.f() == []
    with mock.patch("lib.target.f", autospec=autospec, side_effect=lib.target.f):
        patches.apply()
        assert lib.target.f() == lib.user.f() == ["mine"]
    assert state(patches) == "overwritten"


def test_a_proxy_around_a_patch_leaves_it_applied(lib):
    patches = wrap("mine")
    wrapt.wrap_function_wrapper(lib.target, "f", lambda old, _, args, kwargs: [*old(), "proxy"])
    assert (state(patches), lib.target.f()) == ("applied", ["mine", "proxy"])


def test_a_method_among_monkeypatches(lib):
    patches = wrap("mine", "Base.method")
    monkeypatch_in("global", lib.target.Base, name="method")
    assert (state(patches), lib.target.Base().method()) == ("applied", ["mine", "third"])
    patches.undo()
    assert lib.target.Base().method() == ["third"]
    patches.apply()
    replace(type("New", (lib.target.Base,), {}), "Base")
    wrap("later", "Base.method")
    assert (state(patches), lib.target.Base().method()) == ("applied", ["third", "mine", "later"])
    lib.target.Base.method = lambda self: []
    assert state(patches) == "overwritten"


def test_a_monkeypatched_static_method_can_still_be_pickled(lib):
    monkeypatch_in("global", lib.target.Base, name="main")
    wrap("mine", "Base.main")
    assert pickle.loads(pickle.dumps(lib.target.Base.main))() == ["third", "mine"]


@pytest.mark.parametrize("module", ["lib.user", "lib.holder"])  # imported before, and after
def test_an_alias_that_someone_rebinds(lib, module):
    patches = wrap("mine")
    user = importlib.import_module(module)
    monkeypatch_in("closure", user)
    assert (state(patches), user.f()) == ("applied", ["mine", "third"])
    monkeypatch_in("drops", user)
    [status] = patches.status()
    assert status.state == "bypassed" and f"{module}:f is new" in status.detail


@pytest.mark.parametrize("style", ["closure", "global", "default", "wraps"])
def test_an_alias_that_someone_wrapped_earlier_runs_the_patch(lib, style):
    monkeypatch_in(style, lib.user)
    assert (state(wrap("mine")), lib.user.f()) == ("applied", ["mine", "third"])


def test_another_function_of_the_same_name_is_left_alone(lib, write_modules):
    write_modules({"lib/other.py": "def f(): return ['other']"})
    other = importlib.import_module("lib.other")
    assert (state(wrap("mine")), other.f()) == ("applied", ["other"])


@pytest.mark.parametrize("is_imported_first", [True, False])
def test_registries_defaults_and_closures_follow(lib, is_imported_first):
    if is_imported_first:
        importlib.import_module("lib.holder")
    patches = wrap("mine")
    assert importlib.import_module("lib.holder").results() == [["mine"]] * 8
    patches.undo()
    assert lib.holder.results() == [[]] * 8
    assert lib.holder.TABLE["f"] is lib.target.f


def test_a_target_that_only_variables_hold_needs_no_search(lib):
    with mock.patch("vllm_compat._patches.aliases.nested_holding", side_effect=AssertionError):
        wrap("mine")
    assert lib.user.f() == ["mine"]


def test_a_single_reference_outside_variables_follows(lib):
    lib.TABLE = {"f": lib.target.f}
    wrap("mine")
    assert lib.TABLE["f"]() == ["mine"]


@pytest.mark.parametrize(
    "source",
    [
        "from third.helpers import padded\ndef new(): return padded()",
        "import third.helpers\ndef new(): return third.helpers.padded()",
        "from third.helpers import Padder\ndef new(): return Padder().pad()",
        "def new():\n from .helpers import padded\n return padded()",
        "def new():\n from third import helpers\n return helpers.padded()",
    ],
)
def test_a_helper_that_imported_the_target_gets_the_original(lib, write_modules, source):
    helpers = """
        from lib.target import f
        def padded(): return [*f(), "padded"]
        class Padder:
            def pad(self): return self.inner()
            def inner(self): return padded()
    """
    write_modules({"third/__init__.py": "", "third/helpers.py": helpers, "third/mine.py": source})
    wrap("outer")
    replace(importlib.import_module("third.mine").new)
    assert lib.target.f() == lib.user.f() == ["padded", "outer"]


def test_a_wrap_that_calls_its_own_import_keeps_the_patches_beneath_it(lib, write_modules):
    write_modules({"third.py": "from lib.target import f\ndef new(_): return [*f(), 'new']"})
    new, patches = importlib.import_module("third").new, PatchSet("third")
    wrap("inner")
    patches.wrap("lib.target:f", reason="")(new)
    patches.apply()
    assert lib.target.f() == ["inner", "new"]


def test_a_recursive_target_is_patched_at_each_level(lib):
    wrap("mine", "count")
    assert lib.target.count(2) == [2, 1, "mine", "mine", "mine"]


def test_patches_land_again_after_a_reload(lib):
    sets = [wrap("first"), wrap("second"), wrap("method", "Base.method")]
    for _ in range(2):
        importlib.reload(lib.target)
        assert lib.target.f() == lib.user.f() == ["first", "second"]
        assert lib.target.Base().method() == ["method"]
        assert [state(patches) for patches in sets] == ["applied"] * 3
    assert type(lib.target.__loader__) is importlib.machinery.SourceFileLoader


def test_a_module_that_is_imported_afresh_has_lost_its_patches(lib):
    patches = wrap("mine")
    del sys.modules["lib.target"]
    fresh = importlib.import_module("lib.target")
    assert state(patches) == "overwritten"
    patches.apply()
    assert (state(patches), fresh.f()) == ("applied", ["mine"])


class Launcher:
    def __getitem__(self, grid):
        return lambda x: (grid, x)


class CallableLauncher(Launcher):
    def __call__(self): ...


@pytest.mark.parametrize("target", ["kernel", "jit"])
@pytest.mark.parametrize("kind", [Launcher, CallableLauncher])
def test_an_object_replaces_a_kernel(lib, target, kind):
    original = getattr(lib.target, target)
    patches = replace(kind(), target)
    assert (state(patches), getattr(lib.target, target)[4]("x")) == ("applied", (4, "x"))
    with pytest.raises(PatchError, match="a wrap would hide"):
        wrap("other", target)
    patches.undo()
    assert getattr(lib.target, target) is original


def test_undo_leaves_a_replacement_its_own_name(lib, write_modules):
    write_modules({"third.py": "import lib.target\nclass New(lib.target.Base): ..."})
    third = importlib.import_module("third")
    new = third.New
    replace(new, "Base").undo()
    assert third.New is new is not lib.target.Base


@dataclass
class Model:
    """What runs, innermost first. A list is a run of patches, and a tuple a monkeypatch."""

    chain: list = field(default_factory=list)

    def result(self):
        tags = []
        for link in self.chain:
            if isinstance(link, tuple):
                tag, style = link
                tags = [*tags, tag] if style in KEEPING else [tag]
            else:
                tags = [tag for tag in link if tag.startswith("replace")] or tags
                tags += [tag for tag in link if tag.startswith("wrap")]
        return tags

    def add(self, tag):
        """False if it is refused."""
        runs = [link for link in self.chain if isinstance(link, list)]
        running = [run for run in runs if set(run) & set(self.result())]
        if tag.startswith("replace") and running:
            if any(other.startswith("replace") for other in running[0]):
                return False
            running[0].append(tag)
        elif running and running[-1] is self.chain[-1]:
            running[-1].append(tag)
        else:
            self.chain.append([tag])
        return True

    def remove(self, tag):
        for link in self.chain:
            if isinstance(link, list) and tag in link:
                link.remove(tag)
        self.chain = [link for link in self.chain if link]


TAGS = st.sampled_from(["wrap 1", "wrap 2", "wrap 3", "replace 1", "replace 2"])
STEPS = st.one_of(
    st.tuples(st.just("apply"), TAGS),
    st.tuples(st.just("undo"), TAGS),
    st.tuples(st.just("monkeypatch"), st.sampled_from(list(STYLES))),
)


def declare(tag):
    patches = PatchSet(tag)
    if tag.startswith("wrap"):
        patches.wrap("lib.target:f", reason="")(lambda original, *a, **k: [*original(*a, **k), tag])
    else:
        patches.replace("lib.target:f", reason="")(lambda *a, **k: [tag])
    return patches


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEPS, min_size=4, max_size=12))
@example([("apply", "wrap 1"), ("monkeypatch", "mock"), ("monkeypatch", "drops in disguise")])
def test_any_sequence_agrees_with_a_model(lib, steps):
    forget("lib")
    forget("third")
    user, target = importlib.import_module("lib.user"), sys.modules["lib.target"]
    model, sets = Model(), {}
    with undoing():
        for number, (action, argument) in enumerate(steps):
            if action == "monkeypatch":
                monkeypatch_in(argument, target, tag=f"third{number}")
                model.chain.append((f"third{number}", argument))
            elif action == "undo":
                sets.pop(argument, PatchSet("unused")).undo()
                model.remove(argument)
            elif argument in model.result():
                sets[argument].apply()
            else:
                model.remove(argument)
                patches = sets.setdefault(argument, declare(argument))
                if model.add(argument):
                    patches.apply()
                else:
                    with pytest.raises(PatchError, match="already replaced"):
                        patches.apply()

            assert target.f() == model.result()
            for tag, patches in sets.items():
                assert (state(patches) == "applied") == (tag in model.result())
                assert tag in user.f() or tag not in model.result()
