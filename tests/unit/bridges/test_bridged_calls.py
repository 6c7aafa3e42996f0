"""Calls, overrides and patches through a table that is generated from made-up releases."""

import asyncio
import copy
import inspect

import cloudpickle
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from vllm_compat import PatchError, PatchSet, UnsupportedError, adapt_call, adapt_override
from vllm_compat._bridges.overrides import adapt_drifted_overrides


def function(parameters, body="return locals()"):
    return f"def f({parameters}):\n    {body}\n"


def method(parameters, name="run", body="return {**locals(), 'self': None}"):
    return f"class Base:\n    def {name}(self, {parameters}):\n        {body}\n"


def switching(parameters, *names):
    """Each name turns on code of its own, so a false default is neutral."""
    lines = [f"if {name}: given['{name}'] = {name}" for name in names]
    return function(parameters, "\n    ".join(["given = {'a': a}", *lines, "return given"]))


def respelt(name):
    return function(f"a, {name}=False", f"return [a + 1, {name} and a, not {name}, {name} * 2]")


@pytest.mark.parametrize("order", [1, -1], ids=["arrives", "leaves"])
def test_a_default_is_dropped_and_any_other_value_raises_with_the_hint(history, order):
    sources = [function("a", "return a * 1.0"), function("a, scale=1.0", "return a * scale")]
    call = adapt_call(history(*sources[::order]).install(1 if order == 1 else 2).f)
    assert call(1, scale=1) == 1
    event = "arrives" if order == 1 else "leaves"
    with pytest.raises(UnsupportedError, match=rf'It {event} in 2\.0\..*hints=\["scale"\]'):
        call(1, scale=2)
    with pytest.raises(UnsupportedError, match="'scal'"):
        call(1, scal=1)


def test_a_default_that_changed_behaviour_is_only_quoted(history):
    f = history(switching("a"), switching("a, on=True", "on")).install(1).f
    with pytest.raises(UnsupportedError, match=r'neutral=\{"on": True\}'):
        adapt_call(f)(1, on=True)
    assert adapt_call(f, neutral={"on": True})(1, on=True) == {"a": 1}


def test_the_neutral_value_is_the_default_at_the_boundary(history):
    releases = history(switching("a"), *(switching(f"a, on={v}", "on") for v in (False, True)))
    call = adapt_call(releases.install(1).f)
    assert call(1, on=False) == {"a": 1}
    with pytest.raises(UnsupportedError):
        call(1, on=True)


def test_rows_that_differ_need_the_version(history):
    without, inverted = switching("a"), switching("a, on=True", "on").replace("if on", "if not on")
    releases = history(without, switching("a, on=False", "on"), inverted, without)
    assert adapt_call(releases.install(4).f)(1, on=True) == {"a": 1}
    assert adapt_call(releases.install(1, "2.0.dev3").f)(1, on=False) == {"a": 1}
    assert adapt_call(releases.install(4, "4.0.dev3").f)(1, on=True) == {"a": 1}
    for value in (False, True):
        with pytest.raises(UnsupportedError):
            adapt_call(releases.install(4, "0.1.dev1").f)(1, on=value)


@pytest.mark.parametrize("version", [None, "0.1.dev1"])
def test_an_exact_respelling_is_bridged_both_ways(history, version):
    releases = history(respelt("old"), respelt("new"))
    for number in (1, 2):
        call = adapt_call(releases.install(number, version).f)
        assert call(2, old=True) == call(2, new=True) == [3, 2, False, 2]


def test_a_chain_of_renames_is_followed(history):
    last = function("a", "return [a + 1, False, True, False * 2]")
    releases = history(respelt("first"), respelt("second"), respelt("third"), last)
    assert adapt_call(releases.install(1).f)(2, third=True)[1] == 2
    assert adapt_call(releases.install(3).f)(2, first=True)[1] == 2
    assert adapt_call(releases.install(4).f)(2, first=False) == [3, False, True, 0]


def test_a_name_in_the_same_place_with_other_uses_is_no_rename(history):
    negated = function("a, new=False", "return [a + 1, not new and a, new, new * 2]")
    call = adapt_call(history(respelt("old"), negated).install(2).f)
    with pytest.raises(UnsupportedError, match=r'renamed=\{"old": "new"\}'):
        call(2, old=True)


def test_the_installed_signature_confirms_a_rename(history, write_modules):
    releases = history(respelt("old"), respelt("new"))
    releases.sources = [function("a, forked=False")]
    with pytest.raises(UnsupportedError):
        adapt_call(releases.install(1, "2.0").f)(2, old=True)


def test_the_authors_hints_come_first(history):
    releases = history(respelt("old"), respelt("new"))
    f = releases.install(2).f
    assert adapt_call(f, hints="old")(2, old=True)[1] is False
    with pytest.raises(UnsupportedError):
        adapt_call(f, neutral={"old": None})(2, old=False)


def test_a_parameter_that_was_never_read_is_dropped_and_supplied(history):
    reading, ignoring = function("a, n", "return a * n"), function("a, n", "return a + a")
    releases = history(reading, ignoring, function("a", "return a + a"))
    assert adapt_call(releases.install(3).f)(1, n=7) == 2
    assert adapt_call(releases.install(2).f)(1) == 2
    with pytest.raises(TypeError, match="'n'"):
        adapt_call(releases.install(1).f)(1)


def test_an_unread_parameter_that_gives_way_to_another_is_not_dropped(history):
    releases = history(function("a, c", "return a + a"), function("a, config=0", "return config"))
    with pytest.raises(UnsupportedError):
        adapt_call(releases.install(2).f)(1, c=7)


@pytest.mark.parametrize("value", [False, True])
def test_a_parameter_that_only_a_base_reads_is_not_dropped(history, value):
    child = "class Child(Base):\n  def __init__(self, *args, **kwargs):\n    {}\n"
    child = child.format("super().__init__(*args, **kwargs)")
    old = method("a, split=False", "__init__", "self.n = 1 if split else 2")
    new = method("a", "__init__", "self.n = 1 if a.split else 2")
    with pytest.raises(UnsupportedError):
        adapt_call(history(old + child, new + child).install(2).Child)(a=1, split=value)


def test_a_hooks_parameter_is_not_taken_for_unread(history):
    releases = history(function("a, n", "pass"), function("a", "pass"))
    with pytest.raises(UnsupportedError):
        adapt_call(releases.install(2).f)(1, n=7)


@pytest.mark.parametrize(
    ("old", "new", "value", "is_dropped"),
    [
        ("a", "a, x: 'VllmConfig'", "config", True),
        ("a, quantised=False", "a, x: 'VllmConfig'", "config", False),
        ("a", "a, x: 'QuantizationConfig'", "config", False),
        ("a", "a, x: 'int | None'", None, True),
        ("a", "a, x: 'int | None'", 3, False),
        ("a", "a, x: int", 0, False),
    ],
)
def test_a_required_parameter(history, old, new, value, is_dropped):
    call = adapt_call(history(switching(old), switching(new, "x")).install(1).f)
    if is_dropped:
        assert call(1, x=value) == {"a": 1}
    else:
        with pytest.raises(UnsupportedError):
            call(1, x=value)


def test_kwargs_that_nothing_reads_cannot_swallow_a_value(history):
    releases = history(switching("a, bias=None", "bias"), switching("a, **kwargs"))
    call = adapt_call(releases.install(2).f)
    assert call(1, bias=None) == call(1, unknown=5) == {"a": 1}
    with pytest.raises(UnsupportedError):
        call(1, bias=5)


def test_kwargs_that_are_read_get_the_keyword(history):
    releases = history(function("a, seed=None"), function("a, **kwargs", "return kwargs"))
    assert adapt_call(releases.install(2).f)(1, seed=None) == {"seed": None}


def test_kwargs_are_followed_to_the_base(history):
    child = "class Child(Base):\n    def __init__(self, **kwargs): super().__init__(**kwargs)\n"
    releases = history(*(method(p, "__init__", "self.a = a") + child for p in ("a", "a, b=0")))
    assert adapt_call(releases.install(1).Child)(a=1, b=0).a == 1


def test_a_bound_method_has_the_rows_of_the_class_that_defines_it(history):
    old, new = method("a", body="return {'a': a + 0}"), method("a, b=0", body="return {'a': a + b}")
    base = history(old, new).install(1).Base

    class Inherits(base):
        pass

    class Overrides(base):
        def run(self, a):
            return adapt_call(super().run)(a, b=0)

    assert adapt_call(Inherits().run)(1, b=0) == adapt_call(base.run)(base(), 1, b=0)
    assert Overrides().run(1)["a"] == 1
    with pytest.raises(UnsupportedError):
        adapt_call(Overrides().run)(1, b=0)


def test_an_override_gets_a_renamed_argument_in_its_own_spelling(history):
    def source(name):
        return method(f"{name}=False", body=f"return [{name} and 1, not {name}, {name} * 2]")

    class Mine(history(source("old"), source("new")).install(2).Base):
        @adapt_override
        def run(self, old):
            return old, super().run(old)

    assert Mine().run(new=True) == Mine().run(True) == (True, [1, False, 2])


def test_an_override_may_require_what_this_release_does_not_pass(history):
    new = method("a, config: 'VllmConfig', n=3", body="return a * n")
    base = history(method("a", body="return a * 3"), new).install(1).Base

    class Mine(base):
        @adapt_override
        def run(self, a, config, n):
            self.seen = config, n
            return super().run(a, config, n)

    mine = Mine()
    assert mine.run(1) == 3
    config, n = mine.seen
    assert n == 3
    for use in (bool, str, lambda value: value.model_config, lambda value: [][:value]):
        with pytest.raises(UnsupportedError, match="doesn't pass 'config'"):
            use(copy.deepcopy(config))
    assert cloudpickle.loads(cloudpickle.dumps(Mine))().run(1) == 3


def test_an_override_gets_no_default_that_the_release_does_not_act_on(history):
    new = method("a, n=0", body="return a * n")
    base = history(method("a", body="return a * 3"), new).install(1).Base
    with pytest.raises((UnsupportedError, RuntimeError)) as caught:
        type("Mine", (base,), {"run": adapt_override(lambda self, a, n: a * n)})
    assert "requires 'n'" in str(caught.value.__cause__ or caught.value)


def test_an_override_that_replaces_the_method_may_ignore_only_what_is_needless(history):
    base = history(method("a"), method("a, config: 'VllmConfig', size: int")).install(2).Base

    class Mine(base):
        @adapt_override(hints=["size"])
        def run(self, a):
            return a

    class Careless(base):
        @adapt_override
        def run(self, a):
            return a

    assert Mine().run(1, "config", 4) == 1
    with pytest.raises(UnsupportedError, match=r'hints=\["size"\]'):
        Careless().run(1, "config", 4)


@pytest.mark.parametrize(("number", "theirs"), [(1, "run"), (2, "_run")])
def test_an_override_of_a_renamed_method_runs_and_so_does_its_subclasss(history, number, theirs):
    base = history(method("a"), method("a", "_run")).install(number).Base

    class Mine(base):
        @adapt_override
        def run(self, a):
            return super().run(a + 1)

    class Further(Mine):
        def run(self, a):
            return super().run(a * 10)

    assert getattr(Mine(), theirs)(1)["a"] == Mine().run(1)["a"] == 2
    assert getattr(Further(), theirs)(1)["a"] == 11
    assert list(inspect.signature(getattr(Mine, theirs)).parameters) == ["self", "a"]


def test_a_shims_subclass_is_adapted_only_where_the_table_explains_the_difference(history):
    base = history(method("a, b=0"), method("a, new, b=0")).install(2).Base

    class Older(base):
        def run(self, a, b=0):
            return super().run(a, b)

    class Mistaken(base):
        def run(self, first, b=0):
            return first, b

    for cls in (Older, Mistaken):
        adapt_drifted_overrides(cls)
    assert Older().run(1, 2, 3) == {"a": 1, "new": 2, "b": 3, "self": None}
    assert Mistaken().run(1, 2) == (1, 2)


@pytest.fixture
def patches():
    patches = PatchSet("mine")
    yield patches
    patches.undo()


@pytest.mark.parametrize("number", [1, 2])
@pytest.mark.parametrize("is_newer", [False, True])
def test_one_wrap_serves_a_function_that_gained_a_parameter(history, patches, number, is_newer):
    module = history(function("a, b"), function("a, new=0, b=0")).install(number)

    def older(original, a, b=0):
        return original(a + 1, b)

    def newer(original, a, new=0, b=0):
        return original(a + 1, new, b)

    patches.wrap("vllm.a:f", reason="a test")(newer if is_newer else older)
    patches.apply()
    if number == 1:
        assert module.f(1, 3) == {"a": 2, "b": 3}
    else:
        assert module.f(1, 2, 3) == module.f(1, b=3, new=2) == {"a": 2, "new": 2, "b": 3}
    assert [status.state for status in patches.status()] == ["applied"]


def test_a_wrap_of_an_async_method_may_name_self_as_it_likes(history, patches):
    sources = (method(p).replace("def run", "async def run") for p in ("a", "new, a"))
    module = history(*sources).install(2)

    @patches.wrap("vllm.a:Base.run", reason="a test")
    async def wrap(original, base, a):
        await asyncio.sleep(0)
        return await original(base, a + 1)

    patches.apply()
    assert asyncio.run(module.Base().run(5, 1)) == {"new": 5, "a": 2, "self": None}


def test_a_replacement_may_ignore_only_a_neutral_value(history, patches):
    module = history(function("a"), function("a, scale=1")).install(2)
    patches.replace("vllm.a:f", reason="a test")(lambda a: -a)
    patches.apply()
    assert module.f(1) == module.f(1, 1) == -1
    with pytest.raises(UnsupportedError, match=r'give the patch hints=\["scale"\]'):
        module.f(1, scale=2)


def test_a_replacement_that_would_always_lose_a_value_is_refused_unless_hinted(history, patches):
    module = history(function("a"), function("a, size: int")).install(2)
    refused = PatchSet("other")
    refused.replace("vllm.a:f", reason="a test")(lambda a: -a)
    with pytest.raises(PatchError, match="'size'"):
        refused.apply()
    patches.replace("vllm.a:f", reason="a test", hints="size")(lambda a: -a)
    patches.apply()
    assert module.f(1, 2) == -1


def test_a_difference_that_is_no_drift_is_still_refused(history, patches):
    history(function("a, b"), function("a, b, c=0")).install(2)
    patches.wrap("vllm.a:f", reason="a test")(lambda original, a: original(a))
    with pytest.raises(PatchError, match="'b'"):
        patches.apply()


def test_a_patch_takes_the_authors_renames(history, patches):
    module = history(function("a, probs"), function("a, logits")).install(2)
    patch = patches.wrap("vllm.a:f", reason="a test", renamed={"probs": "logits"})
    patch(lambda original, a, probs: original(a, probs=probs * 2))
    patches.apply()
    assert module.f(1, logits=2) == {"a": 1, "logits": 4}


NAMES = st.lists(st.sampled_from("bcdef"), unique=True).map(sorted)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(NAMES, min_size=2, max_size=4), st.data())
def test_a_value_arrives_or_is_its_default_or_raises(history, signatures, data):
    releases = history(
        *(switching(", ".join(["a", *(f"{n}=0" for n in s)]), *s) for s in signatures)
    )
    number = data.draw(st.integers(1, len(signatures)))
    written_for = data.draw(st.sampled_from(signatures))
    values = {name: data.draw(st.integers(0, 1)) for name in written_for}
    call, meant = adapt_call(releases.install(number).f), {n for n, v in values.items() if v}
    if meant <= set(signatures[number - 1]):
        assert {name for name, value in call(0, **values).items() if value} == meant
    else:
        with pytest.raises(UnsupportedError):
            call(0, **values)
