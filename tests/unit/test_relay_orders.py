"""How positional arguments in a call to `super()` are read."""

import pytest

from vllm_compat import UsageError, adapt_override
from vllm_compat._bridges.relay.sites import Site, calls_of_first, super_calls


def subclass(method, theirs, ours, body):
    namespace = {"adapt_override": adapt_override}
    exec(
        f"class Base:\n def {method}(self, {theirs}):\n"
        "  self.got = [v for n, v in locals().items() if n != 'self']\n"
        f"class Mine(Base):\n @adapt_override\n def {method}(self, {ours}):\n  {body}",
        namespace,
    )
    return namespace["Mine"]


def received(ours, body, *args, theirs="a, new=0, b=None", **kwargs):
    mine = subclass("run", theirs, ours, body)()
    mine.run(*args, **kwargs)
    return mine.got


@pytest.mark.parametrize("new", [True, False, None])
def test_a_constant_is_not_mistaken_for_an_equal_argument(new):
    assert received("a, b=True", "super().run(a, False)", 1, new, True) == [1, new, False]


@pytest.mark.parametrize(
    ("ours", "body", "expected"),
    [
        ("a, b", "super().run(b, a)", [3, 2, 1]),
        ("a", "super().run(a, 8, 9)", [1, 8, 9]),
        ("b", "super().run(7, 8, b)", [7, 8, 3]),
        ("a, b", "super().run(a, 8, b)", [1, 8, 3]),
        ("a, b", "super().run(a, b, 8)", [1, 8, 3]),
        ("a, *, b", "super().run(a, 8, b)", [1, 8, 3]),
        ("a, later=None, b=None", "super().run(a, b)", [1, 2, 3]),
        ("a, b, *args", "super().run(a + 1, b + 1, *args)", [2, 2, 4]),
    ],
)
def test_what_the_code_settles(ours, body, expected):
    assert received(ours, body, 1, 2, 3) == expected


@pytest.mark.parametrize(
    ("ours", "body"),
    [
        ("a, b", "super().run(a, 8, 9)"),
        ("new, a", "super().run(a, new)"),
        ("a, *, b", "super().run(a, b)"),
        ("a, later=0, b=0", "super().run(a, b) if a else super().run(a, later)"),
    ],
)
@pytest.mark.parametrize("arguments", [(1, 2, 3), (None, None, None)])
def test_an_ambiguous_order_asks_for_keywords(ours, body, arguments):
    with pytest.raises(UsageError, match=r"Mine\.run.* could be \(.*\) or \(.*as keywords"):
        received(ours, body, *arguments)


def test_a_call_that_outlives_its_override_is_not_misread():
    mine = subclass("run", "a, new=0, b=None", "a, b", "yield super().run(a, b)")()
    with pytest.raises(UsageError, match=r"deferred.*as keywords"):
        next(mine.run(1, 0, 3))


def test_a_skipped_positional_only_argument_keeps_its_place():
    assert received("a, b=5", "super().run(a, b)", 1, theirs="a, new=0, b=None, /") == [1, 0, 5]


def test_constructors():
    def build(ours, body, *args, **kwargs):
        return subclass("__init__", "a, new=0, b=True", ours, body)(*args, **kwargs).got

    assert build("option, *args", "super().__init__(*args)", None, None, 2) == [None, 2, True]
    assert build("a, b", "super().__init__(a, b)", 1, 3) == [1, 0, 3]
    assert build("a, b", "super().__init__(a, b)", 1, 2, 3) == [1, 2, 3]  # as vLLM would call it
    with pytest.raises(UsageError, match=r"\(a, option\) or \(a, b\)"):
        build("a, option=False, b=True", "super().__init__(a, False)", 1)
    with pytest.raises(UsageError, match=r"\(a, option, new\) or \(a, new, b\)"):
        build("a, option=False", "super().__init__(a)", 1, 2, 3)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("super().run()", [Site(())]),
        ("super().run(a, b, c=a)", [Site(("a", "b"))]),
        ("x = super(Mine, self).run(a, 1, b)", [Site(("a", None, "b"))]),
        ("Base.run(self, b)", [Site(("b",))]),
        ("self.run(a); self.inner.run(a); super().other(a)", []),
        ("submit(super().run, a, b); submit(Base.run, self, a)", []),
        ("Base.run(self, a, *args)", [Site(("a",), True, "args")]),
        ("super().run(a.x, a[b], -a, a + b, a.f(b, c=a), f(*a), b)", [Site((*[None] * 6, "b"))]),
        ("super().run(a, b if a else 1, a or b, a < b < 3, b)", [Site(("a", *[None] * 3, "b"))]),
        (
            "super().run(a, [x for x in b], lambda: b, f'{a}', {a: 1}, (a, b), b)",
            [Site(("a", *[None] * 5, "b"))],
        ),
        ("super().run(a, [x for x in b if x], b)", [Site(("a", None, "b"))]),
        ("super().run(a, (x := 1), [], b)", [Site(("a", None, None, "b"))]),
        ("super().run(a, b, c=1, **kwargs)", [Site(("a", "b"))]),
        ("super().run(1, 2, **kwargs)", [Site((None, None))]),
        ("super().run(**kwargs)", [Site(())]),
        ("super().run(*args)", [Site((), True, "args")]),
        ("super().run(a, *args, b, **kwargs)", [Site(("a",), True, "args")]),
        ("super().run(a, await b, b)", [Site(("a", None, "b"))]),
        ("with a:\n  try: f()\n  except E: return super().run(b)", [Site(("b",))]),
    ],
)
def test_reading_calls_from_bytecode(body, expected):
    namespace = {}
    exec(f"async def run(self, a, b, *args, **kwargs):\n {body}", namespace)
    assert list(super_calls(namespace["run"].__code__, "run")) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("original(a, b, c=a)", [Site(("a", "b"))]),
        ("original(a, *args)", [Site(("a",), True, "args")]),
        ("b = f(); return original(b, a)", [Site(("b", "a"))]),
        ("[original(a, b) for _ in ()]; original(a, b)", [Site(("a", "b"))]),
        ("helper(original, a, b); a(original, b); helper(original, a, c=b)", []),
        ("all(x for x in original); assert a, original", []),
    ],
)
def test_reading_a_wraps_calls_from_bytecode(body, expected):
    namespace = {}
    exec(f"def wrap(original, a, b, *args):\n {body}", namespace)
    assert list(calls_of_first(namespace["wrap"].__code__)) == expected


def test_many_optional_arguments_and_awkward_names():
    theirs = "a, b=1, c=2, d=3, e=4, f=5, *, super=6"
    expected = [0, 1, 2, 9, 4, 5, 7]
    assert received("a", "super().run(a)", 0, d=9, super=7, theirs=theirs) == expected
    assert received("a", "super().run(a)", 0, _call=9, theirs="a, _call=1") == [0, 9]
