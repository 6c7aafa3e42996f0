"""What was made of a target before its patch either runs the patch, or stops it from applying."""

import functools
import gc
import importlib
import sys
import threading
import types
from dataclasses import dataclass
from unittest import mock

import pytest

from vllm_compat import PatchError, PatchSet
from vllm_compat._core.journal import undoing

TARGET = """
import dataclasses, enum, functools
def f(): return []
cached_f = functools.lru_cache(maxsize=7)(f)
def through(): return f()
@functools.cache
def caller(): return through()
@functools.cache
def unrelated(): return object()
class Base:
    def __init__(self): self.callback = self.method
    def method(self): return []
    second_name = method
    @classmethod
    def of_class(cls): return [cls.__name__]
    @staticmethod
    def static(): return []
    @property
    def value(self): return []
    @functools.cached_property
    def once(self): return []
class Child(Base):
    def method(self): return [*super().method(), "child"]
class Heir(Base): ...
class Borrower:
    method, value = Base.method, Base.value
@dataclasses.dataclass
class Record:
    a: int = 0
@dataclasses.dataclass
class LongRecord(Record):
    b: int = 0
class Kind(enum.Enum):
    A = 1
"""
USER = """
from .target import Base, cached_f, f
TABLE = {"f": f, "method": Base.method, "of_class": Base.of_class}
static = Base.static
"""


@pytest.fixture(params=["thawed", "frozen"])
def lib(write_modules, request):
    write_modules({"lib/__init__.py": "", "lib/target.py": TARGET, "lib/user.py": USER})
    importlib.import_module("lib.user")
    with undoing():
        if request.param == "frozen":  # as vLLM leaves the heap once it has started
            gc.freeze()
        yield sys.modules["lib"]
        gc.unfreeze()


thawed = pytest.mark.parametrize("lib", ["thawed"], indirect=True)


def wrap(*targets):
    patches = PatchSet("mine")
    for target in targets:
        patches.wrap(f"lib.target:{target}", reason="")(
            lambda original, *a, **k: [*original(*a, **k), "mine"]
        )
    patches.apply()
    return patches


def replace(target, replacement):
    patches = PatchSet("mine")
    patches.replace(f"lib.target:{target}", reason="")(replacement)
    patches.apply()
    return patches


def subclass_of(base):
    class New(base):
        def method(self):
            return [*super().method(), "new"]

    return New


@dataclass(frozen=True, slots=True)
class Slotted:
    call: object


def holders_of(make):
    """Ways to keep a callable, each as a function that calls it."""
    held = types.SimpleNamespace(
        attribute=make(),
        nested={"a": [(1, (make(),))]},
        key={make(): 1},
        element=frozenset([make()]),
        partial=functools.partial(make()),
        argument=functools.partial(lambda call: call(), make()),
        slotted=Slotted(make()),
        cls=type("Holder", (), {"call": staticmethod(make())}),
        default=lambda call=make(): call(),  # noqa: B008
        closure=(lambda call: lambda: call())(make()),
    )
    return lambda: [
        *(each() for each in (held.attribute, held.nested["a"][0][1][0], *held.key, *held.element)),
        *(each() for each in (held.partial, held.argument, held.slotted.call, held.cls.call)),
        held.default(),
        held.closure(),
    ]


def test_bound_methods_follow_wherever_they_are_held(lib):
    instance = lib.target.Base()
    results = holders_of(lambda: instance.method)
    for _ in range(2):
        assert (results(), instance.callback()) == ([[]] * 10, [])
        patches = wrap("Base.method")
        assert (results(), instance.callback()) == ([["mine"]] * 10, ["mine"])
        patches.undo()


@thawed
def test_a_method_that_was_bound_under_an_earlier_patch_follows_the_next(lib):
    patches = wrap("Child.method", "Child.of_class")
    instance = lib.target.Child()
    instance.of_its_class = lib.target.Child.of_class
    patches.undo()
    patches.apply()
    assert (instance.callback(), instance.of_its_class()) == (["child", "mine"], ["Child", "mine"])


@thawed
def test_a_method_that_nothing_else_holds_needs_no_search(lib):
    with mock.patch("gc.get_referrers", side_effect=AssertionError):
        wrap("Child.method", "through").undo()


@thawed
def test_an_inherited_method_follows_only_in_the_named_class(lib):
    base, heir = lib.target.Base(), lib.target.Heir()
    wrap("Heir.method")
    assert (base.callback(), heir.callback()) == ([], ["mine"])
    assert lib.target.Borrower().method() == []


@thawed
def test_copies_of_a_method_follow(lib):
    foreign = type("Foreign", (), {"method": lib.target.Base.method})

    def results():
        base, borrower = lib.target.Base(), lib.target.Borrower()
        copies = [base.second_name(), borrower.method(), borrower.value, foreign().method()]
        table = [lib.user.TABLE["method"](base), lib.user.TABLE["of_class"]()[1:]]
        return [*copies, *table, lib.user.static()]

    patches = wrap("Base.method", "Base.of_class", "Base.static", "Base.value")
    assert results() == [["mine"]] * 7
    patches.undo()
    assert results() == [[]] * 7


@thawed
def test_a_patch_of_a_copy_leaves_its_source_alone(lib):
    base = lib.target.Base()
    wrap("Borrower.method")
    assert (lib.target.Borrower().method(), base.method(), base.callback()) == (["mine"], [], [])


@thawed
@pytest.mark.parametrize("step", [1, -1])
def test_a_backend_that_patches_a_method_and_its_copy_runs_once_in_each(lib, step):
    wrap(*["Base.method", "Borrower.method"][::step])
    assert lib.target.Base().method() == lib.target.Borrower().method() == ["mine"]


@thawed
def test_a_patch_keeps_the_originals_that_it_saved(lib):
    base = lib.target.Base
    base._saved, of_class, static = base.method, base.of_class, base.static
    wrap("Base.of_class")
    replace("Base.method", lambda self: [*self._saved(), "new"])
    replace("Base.static", lambda: [*static(), "new"])
    assert base().method() == base.static() == lib.user.static() == ["new"]
    assert base._saved(None) == []
    replace("Base.of_class", lambda cls: [*of_class(), "new"])
    assert base.of_class() == lib.user.TABLE["of_class"]() == ["Base", "new", "mine"]


@thawed
def test_a_container_that_the_patch_reads_gives_others_the_patch(lib):
    table, instance = lib.user.TABLE, lib.target.Base()
    replace("f", lambda: [*table["f"](), "new"])
    replace("Base.method", lambda self: [*self.callback(), "new"])
    assert table["f"]() == lib.target.f() == ["new"]
    assert instance.callback() == instance.method() == ["new"]


def test_caches_follow(lib):
    results = holders_of(lambda: functools.cache(lib.target.f))
    assert (results(), lib.user.cached_f(), lib.target.caller()) == ([[]] * 10, [], [])
    kept = lib.target.unrelated()
    patches = wrap("f")
    assert results() == [["mine"]] * 10
    assert lib.user.cached_f() == lib.target.caller() == ["mine"]
    assert lib.user.cached_f is lib.target.cached_f
    assert lib.user.cached_f.cache_info().maxsize == 7
    patches.undo()
    assert (results(), lib.user.cached_f(), lib.target.caller()) == ([[]] * 10, [], [])
    assert lib.target.unrelated() is kept


@thawed
def test_a_patch_may_call_a_cache_of_its_target(lib):
    cached_f = lib.target.cached_f
    replace("f", lambda: [*cached_f(), "new"])
    assert lib.target.f() == lib.user.cached_f() == ["new"]


@thawed
def test_a_cached_property_is_computed_again(lib):
    instance = lib.target.Child()
    assert instance.once == []
    wrap("Base.once")
    assert instance.once == ["mine"]


@thawed
@pytest.mark.parametrize("target", ["f", "Base.method"])
def test_what_a_running_function_holds_is_refused(lib, target):
    instance = lib.target.Base()
    local = functools.cache(lib.target.f) if target == "f" else instance.method
    with pytest.raises(PatchError, match="in the variable local of test_what_a_running"):
        wrap(target)
    assert local() == instance.method() == instance.callback() == lib.user.cached_f() == []


@thawed
def test_what_a_generator_holds_is_refused(lib):
    steps = (call() for call in [lib.target.Base().method] * 2)
    next(steps)
    with pytest.raises(PatchError, match="bound method of it, in a generator"):
        wrap("Base.method")


@thawed
def test_a_call_in_progress_is_no_obstacle(lib):
    started, finish = threading.Event(), threading.Event()
    lib.target.Base.method = lambda self: [started.set(), finish.wait()]
    thread = threading.Thread(target=lib.target.Base().method)
    thread.start()
    started.wait()
    try:
        wrap("Base.method")
    finally:
        finish.set()
        thread.join()
    assert lib.target.Base().method()[-1] == "mine"


@thawed
def test_keys_sets_arguments_and_deep_places_follow(lib):
    lib.user.results = holders_of(lambda: lib.target.f)
    lib.user.DEEP = [[[[[[[[{lib.target.f}]]]]]]]]
    lib.user.KEYS = {1: 1, lib.target.f: 2, 3: 3}
    running = lib.target.Heir()
    running.function = lib.target.f
    patches = wrap("f")
    assert [each() for each in lib.user.DEEP[0][0][0][0][0][0][0][0]] == [["mine"]]
    assert list(lib.user.KEYS.items()) == [(1, 1), (lib.target.f, 2), (3, 3)]
    assert running.function() == ["mine"]
    patches.undo()
    assert (lib.user.KEYS[lib.target.f], running.function()) == (2, [])


def test_subclasses_and_instances_of_a_replaced_class_follow(lib):
    original = lib.target.Base
    base, child, new = original(), lib.target.Child(), subclass_of(original)
    patches = replace("Base", new)
    assert base.method() == base.callback() == lib.target.Heir().method() == ["new"]
    assert child.method() == child.callback() == ["new", "child"]
    assert isinstance(base, lib.target.Base) and isinstance(child, lib.target.Base)
    assert lib.user.TABLE["of_class"]() == ["New"]
    patches.undo()
    assert (base.method(), base.callback(), child.method()) == ([], [], ["child"])
    assert lib.target.Child.__bases__ == new.__bases__ == (original,)


@thawed
def test_an_instance_that_the_replacement_would_have_constructed_is_refused(lib):
    class New(subclass_of(lib.target.Base)):
        def __init__(self):
            self.extra = 1

    child = lib.target.Child()
    with pytest.raises(PatchError, match="an instance of Child exists"):
        replace("Base", New)
    assert child.method() == ["child"] and lib.target.Base is not New
    del child  # it holds itself, so it is now garbage
    replace("Base", New)
    assert lib.target.Child().extra == 1


@thawed
def test_a_subclass_that_lacks_the_replacements_fields_is_refused(lib):
    @dataclass
    class New(lib.target.Record):
        c: int = 0

    with pytest.raises(PatchError, match="LongRecord was defined without the replacement's fields"):
        replace("Record", New)


@thawed
def test_a_replacement_for_another_release_is_no_obstacle(lib):
    patches = PatchSet("mine")
    classes = [
        dataclass(type(name, (lib.target.LongRecord,), {"__annotations__": {name: int}, name: 0}))
        for name in "xy"
    ]
    patches.replace("lib.target:LongRecord", reason="")(classes[1])
    replace("LongRecord", classes[0])
    assert lib.target.LongRecord().x == 0 and not hasattr(classes[1], "x")


@thawed
def test_an_enum_is_replaced_unless_its_members_are_held(lib):
    new = lib.target.enum.Enum("Kind", ["A", "B"])
    replace("Kind", new).undo()
    lib.user.DEFAULTS = {"kind": lib.target.Kind.A}
    with pytest.raises(PatchError, match="DEFAULTS holds a member"):
        replace("Kind", new)
