import asyncio
import functools
import importlib
import inspect
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from vllm_compat import Gate, PatchError, PatchSet, has_attribute

TARGET = """
import functools
LIMIT = 3
def f(a, b=1): return [a, b]
@functools.cache
def cached(): return []
async def later(): return []
async def stream(): yield 1
class Base:
    def method(self): return []
    @classmethod
    def of_class(cls): return [cls.__name__]
    @staticmethod
    def static(): return []
    @property
    def value(self): return self.__dict__.get("stored", [])
    @value.setter
    def value(self, new): self.stored = new
    @functools.cached_property
    def once(self): return []
class Child(Base): ...
class Sibling(Base):
    def method(self): return [*super(Sibling, self).method(), "sibling"]
class Diamond(Child, Sibling): ...
"""


@pytest.fixture
def make(write_modules):
    write_modules(
        {
            "lib/__init__.py": "",
            "lib/target.py": TARGET,
            "lib/user.py": "from .target import f as g",
        }
    )
    made = []

    def make(*targets, name="mine", when=None):
        """A set that appends its name to each target's result."""
        made.append(PatchSet(name))
        for target in targets:

            @made[-1].wrap(
                target if ":" in target else f"lib.target:{target}", when=when, reason="why"
            )
            def tag(original, *args, **kwargs):
                return [*original(*args, **kwargs), name]

        return made[-1]

    yield make
    for patches in made:
        patches.undo()


def load(name="target"):
    return importlib.import_module(f"lib.{name}")


def states(patches):
    return [each.state for each in patches.status()]


def test_it_waits_for_the_import(make):
    patches = make("f")
    patches.apply()
    patches.apply()
    assert "lib" not in sys.modules
    assert states(patches) == ["waiting"]
    assert load("user").g(0) == [0, 1, "mine"]
    assert states(patches) == ["applied"]


def test_earlier_aliases_follow_and_backends_compose_in_any_order(make):
    user, original = load("user"), load().f
    first, second = make("f", name="first"), make("lib.user:g", name="second")
    first.apply()
    second.apply()
    assert user.g(0) == load().f(0) == [0, 1, "first", "second"]
    assert pickle.loads(pickle.dumps(user.g)) is user.g
    first.undo()
    assert user.g(0) == [0, 1, "second"]
    second.undo()
    assert user.g is load().f is original


def test_a_replacement_goes_inside_wraps_and_excludes_another(make):
    make("f").apply()
    first, second = make(name="first"), make(name="second")
    for patches in (first, second):
        patches.replace("lib.target:f", reason="")(lambda a, b=2: ["replaced"])
    first.apply()
    assert load().f(0) == ["replaced", "mine"]
    with pytest.raises(PatchError, match=r"first\.<lambda> has already replaced"):
        second.apply()


def test_a_patch_that_calls_its_own_import_of_the_target_gets_the_original(make, write_modules):
    source = """
        from lib.target import Base, f
        def helper(a, b): return [f(a, b) for _ in "x"]
        def new_f(a, b=1): return [*helper(a, b), "new"]
        class New(Base):
            def method(self): return [*Base.method(self), "new"]
    """
    write_modules({"lib/mine.py": source})
    patches = make()
    patches.replace("lib.target:f", reason="")(load("mine").new_f)
    patches.replace("lib.target:Base", reason="")(load("mine").New)
    patches.apply()
    assert load().f(0) == [[0, 1], "new"]
    assert load().Base().method() == ["new"]


def test_members_stay_what_they_were(make):
    names = ("method", "of_class", "static", "value", "once")
    before = dict(vars(load().Base))
    patches = make("cached", *(f"Base.{name}" for name in names))
    patches.apply()
    child = load().Child()
    assert [type(vars(load().Base)[n]) for n in names] == [type(before[n]) for n in names]
    assert child.method() == child.static() == child.value == child.once == ["mine"]
    assert child.once is child.once
    assert child.of_class() == ["Child", "mine"]
    child.value = [1]
    assert child.value == [1, "mine"]
    load().cached.cache_clear()
    patches.undo()
    assert dict(vars(load().Base)) == before


def test_async_functions_stay_async(make):
    patches = make()
    patches.wrap("lib.target:later", reason="")(lambda original: original())

    @patches.wrap("lib.target:stream", reason="")
    async def doubled(original):
        async for item in original():
            yield 2 * item

    async def use():
        return await load().later(), [item async for item in load().stream()]

    patches.apply()
    assert inspect.iscoroutinefunction(load().later) and inspect.isasyncgenfunction(load().stream)
    assert asyncio.run(use()) == ([], [2])


def test_an_inherited_method_is_patched_for_the_named_class_only(make):
    child = make("Child.method", name="child")
    child.apply()
    assert load().Base().method() == []
    make("Base.method", name="base").apply()
    assert load().Child().method() == ["base", "child"]
    assert load().Diamond().method() == ["base", "sibling", "child"]
    child.undo()
    assert "method" not in vars(load().Child)


def test_apply_from_a_half_imported_target(make, write_modules, monkeypatch):
    patches = make(
        "lib.half:early", "lib.half:late", when=Gate.probe(has_attribute, "lib.half:late")
    )
    monkeypatch.setattr(sys, "apply_patches", patches.apply, raising=False)
    source = "import sys\ndef early(): return []\nsys.apply_patches()\ndef late(): return []"
    write_modules({"lib/half.py": source})
    assert load("half").early() == load("half").late() == ["mine"]
    assert type(load("half").__spec__) is importlib.machinery.ModuleSpec


def test_threads_apply_once(make):
    patches = make("f")

    def use(number):
        if number % 2:
            load()
        patches.apply()
        return load().f(0)

    assert list(ThreadPoolExecutor(8).map(use, range(32))) == [[0, 1, "mine"]] * 32


def test_aliases_follow_past_a_foreign_monkeypatch(make):
    user = load("user")
    make("f", name="first").apply()
    ours = load().f
    load().f = lambda a, b=1: [*ours(a, b), "foreign"]
    make("f", name="second").apply()
    assert user.g(0) == load().f(0) == [0, 1, "first", "foreign", "second"]


def test_replacements_keep_their_cache_and_never_recurse(make):
    patches, cached = make(), functools.cache(list)
    patches.replace("lib.target:cached", reason="")(cached)
    patches.apply()
    first = load().cached()
    load().cached.cache_clear()
    assert load().cached() is not first
    patches.replace("lib.target:Sibling", reason="")(type("New", (load().Sibling,), {}))
    with pytest.raises(PatchError, match="recurse"):
        patches.apply()


@pytest.mark.parametrize("address", ["vllm.utils:cdiv", "vllm.v1.core.kv_cache_utils:cdiv"])
def test_a_moved_target_is_followed(make, write_modules, address):
    files = {"__init__": "", "utils/__init__": "", "utils/math_utils": "def cdiv(): return []"}
    write_modules({f"vllm/{name}.py": text for name, text in files.items()})
    patches = make(address)
    patches.apply()
    importlib.import_module("vllm.utils")
    assert states(patches) == ["waiting"]
    assert importlib.import_module("vllm.utils.math_utils").cdiv() == ["mine"]


def test_a_skipped_patch_says_why(make, monkeypatch):
    monkeypatch.setenv("VLLM_VERSION", "0.19.1")
    patches = make("lib.absent:f", when=">=0.20")
    patches.apply()
    [status] = patches.status()
    assert (status.state, status.detail) == ("skipped", "vLLM 0.19.1 is not in >=0.20")


@pytest.mark.parametrize(
    "target", ["gone", "Base.gone", "Gone.method", "lib.absent:f", "LIMIT", "Base"]
)
def test_a_bad_target_raises_and_leaves_nothing_applied(make, target):
    original, patches = load().f, make("f", target)
    for _ in range(2):
        with pytest.raises(PatchError, match=r"mine\.tag \(why\)"):
            patches.apply()
    assert load().f is original
    assert states(patches) == ["declared", "failed"]


def test_a_waiting_patch_fails_every_import_until_it_is_undone(make):
    patches = make("f", "gone")
    patches.apply()
    for _ in range(2):
        with pytest.raises(PatchError, match="target is not in"):
            load()
    patches.undo()
    assert load().f(0) == [0, 1]


def test_a_patch_lands_on_the_import_that_succeeds(make, write_modules, monkeypatch):
    write_modules({"lib/flaky.py": "import sys\nsys.is_ready\ndef f(): return []"})
    make("lib.flaky:f").apply()
    with pytest.raises(AttributeError):
        load("flaky")
    monkeypatch.setattr(sys, "is_ready", True, raising=False)
    assert load("flaky").f() == ["mine"]


def test_a_patch_lands_again_when_another_failed_its_import(make):
    make("f").apply()
    failing = make("gone")
    failing.apply()
    with pytest.raises(PatchError):
        load()
    failing.undo()
    assert load().f(0) == [0, 1, "mine"]


@pytest.mark.parametrize(
    ("replacement", "problem"),
    [
        (lambda a: None, "doesn't take 'b'"),
        (lambda b, a=1: None, "takes 'b' where vLLM passes 'a'"),
        (lambda a, b: None, "requires 'b'"),
        (lambda a, b=1, *, c: None, "requires 'c'"),
        (lambda *args: None, "doesn't take 'a'"),
        (lambda **kwargs: None, "'a' by position"),
        (asyncio.sleep, "it is async"),
    ],
)
def test_a_replacement_must_take_the_targets_arguments(make, replacement, problem):
    load()
    patches = make()
    patches.replace("lib.target:f", reason="")(replacement)
    with pytest.raises(PatchError, match=problem):
        patches.apply()
