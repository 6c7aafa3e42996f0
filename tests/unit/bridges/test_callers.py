"""A rename is bridged only if the callers of made-up releases pass the same before and after."""

import random

import pytest

import bridge_tables
from bridges import hearing
from vllm_compat import MissingAttributeError, UnsupportedError, adapt_call, get_field
from vllm_compat._tools.index.derive.drift import reviewed, rewordings
from vllm_compat._tools.index.derive.drift.reviewed import LookAlike, Rename

FUNCTION = "def f(a, {name}=None): return {name}\n"
FIELD = "class Pool:\n    def __init__(self): self.{name} = 1\n"
METHOD = "class Pool:\n    def {name}(self, n): return n\n"
CONSTRUCTOR = "class Pool:\n    def __init__(self, {name}=None): self.kept = {name}\n"

# Each is a subject, and a caller that passes it `value`.
SITES = {
    "keyword": FUNCTION + "def use(n): return f(0, {name}={value})",
    "positional": FUNCTION + "def use(n): return f(0, {value})",
    "variable": FUNCTION + "def use(n):\n    {name} = {value}\n    return f(0, {name}={name})",
    "attribute": FUNCTION
    + "class User:\n    def __init__(self, n): self.{name} = {value}\n"
    + "    def use(self): return f(0, self.{name})",
    "base": CONSTRUCTOR + "class Mine(Pool):\n    def __init__(self, n): super().__init__({value})",
    "looked up": CONSTRUCTOR + "def use(n, kinds):\n    kind = kinds[0]\n    kind({name}={value})",
    "assignment": FIELD + "def use(pool, n): pool.{name} = {value}",
    "augmented": FIELD + "def use(pool, n): pool.{name} += {value}",
    "method": METHOD + "def use(pool, n): return pool.{name}({value})",
    "method by keyword": METHOD + "def use(pool, n): return pool.{name}(n={value})",
}


@pytest.fixture
def review(monkeypatch):
    def review(*renames, look_alikes=()):
        monkeypatch.setattr(reviewed, "RENAMES", renames)
        monkeypatch.setattr(reviewed, "LOOK_ALIKES", look_alikes)

    review(Rename("2.0", "old", "new", ("f", "Pool", "Pool.*")))
    return review


def is_bridged(module, name):
    try:
        if hasattr(module, "f"):
            return adapt_call(module.f)(0, **{name: 7}) == 7
        if hasattr(module.Pool(), "kept"):
            return adapt_call(module.Pool)(**{name: 7}).kept == 7
        return get_field(module.Pool(), name) is not None
    except (UnsupportedError, MissingAttributeError):
        return False


@pytest.mark.parametrize("site", SITES)
@pytest.mark.parametrize(("later", "holds"), [("n + 1", True), ("(n + 1) * 2", False)])
def test_a_reviewed_rename_holds_only_if_the_callers_agree(history, review, site, later, holds):
    before = SITES[site].format(name="old", value="n + 1")
    releases = history(before, SITES[site].format(name="new", value=later))
    assert is_bridged(releases.install(1), "new") is holds
    assert is_bridged(releases.install(2), "old") is holds


@pytest.mark.parametrize(("later", "holds"), [("n", True), ("n // 2", False)])
def test_so_does_one_that_only_gains_an_underscore(history, later, holds):
    source = SITES["assignment"]
    releases = history(source.format(name="n", value="n"), source.format(name="_n", value=later))
    assert is_bridged(releases.install(2), "n") is holds


@pytest.mark.parametrize("decorator", ["", "@property\n    "])
@pytest.mark.parametrize(
    ("later", "holds"), [("return 1", True), ("self.kept = 1; return 2", False)]
)
def test_a_method_that_gains_an_underscore_must_keep_its_body(history, decorator, later, holds):
    source = "class Pool:\n    {}def {}(self): {}"
    releases = history(
        source.format(decorator, "make", "return 1"), source.format(decorator, "_make", later)
    )
    assert (get_field(releases.install(2).Pool, "make", default=None) is not None) is holds


@pytest.mark.parametrize(
    ("before", "after", "holds"),
    [
        ("f(0, old=n)", "f(0, n)", True),
        ("f(0, old=n)", "f(0, new=n); f(1, new=3)", True),
        ("f(0, old=n)", "f(0, new=n if n is not None else None)", True),
        ("size = n + 1; f(0, old=size)", "length = n + 1; f(0, new=length)", True),
        ("probs = n.softmax(); f(0, old=probs)", "logits = n; f(0, new=logits)", False),
        ("f(0, old=n); f(1, old=2)", "f(0, new=n); f(1, new=n)", False),
        ("f(0, old=n.old)", "f(0, new=n.new)", False),
    ],
)
def test_what_counts_as_the_same_expression(history, review, before, after, holds):
    source = FUNCTION + "def use(n): {body}"
    releases = history(
        source.format(name="old", body=before), source.format(name="new", body=after)
    )
    assert is_bridged(releases.install(2), "old") is holds


@pytest.mark.parametrize(("second", "holds"), [("n", True), ("-n", False)])
def test_a_reviewed_rewording_speaks_only_for_its_own_expression(
    history, review, monkeypatch, second, holds
):
    monkeypatch.setattr(rewordings, "REWORDINGS", [("2.0", "n + n", "2 * n")])
    source = FUNCTION + "def one(n): f(0, {0})\ndef two(n): f(0, {1})"
    before = source.format("n + n", "n", name="old")
    releases = history(before, source.format("2 * n", second, name="new"))
    assert is_bridged(releases.install(2), "old") is holds


def test_a_caller_that_has_moved_is_still_heard(history, review):
    source = FUNCTION + "def {caller}(n): f(0, {name}={value})"
    releases = history(
        source.format(name="old", caller="use", value="n"),
        source.format(name="new", caller="employ", value="2 * n"),
    )
    assert not is_bridged(releases.install(2), "old")


@pytest.mark.parametrize(("later", "holds"), [("n", True), ("2 * n", False)])
def test_a_rename_falls_with_the_one_that_feeds_it(history, review, later, holds):
    review(Rename("2.0", "old", "new", ("f",)), Rename("2.0", "size", "length"))
    source = FUNCTION + "class Pool:\n    def __init__(self, n): self.{field} = {value}\n"
    source += "def use(pool): f(0, {name}=pool.{field})"
    releases = history(
        source.format(name="old", field="size", value="n"),
        source.format(name="new", field="length", value=later),
    )
    assert is_bridged(releases.install(2), "old") is holds


@pytest.mark.parametrize("seed", range(12))
def test_one_changed_caller_among_many_is_enough(history, review, seed):
    """Whatever their order, and whichever of them pass it by keyword."""
    rng = random.Random(seed)
    values = [rng.choice(["n", "n + 1", "n.size", "len(n)", "3"]) for _ in range(rng.randint(1, 6))]

    def release(name, values):
        lines = [
            f"def use_{at}(n): f(0, {rng.choice(['', f'{name}='])}{value})\n"
            for at, value in enumerate(values)
        ]
        return FUNCTION.format(name=name) + "".join(rng.sample(lines, len(lines)))

    changed = list(values)
    changed[rng.randrange(len(values))] += " - 5"
    for later in (values, changed):
        releases = history(release("old", values), release("new", later))
        assert is_bridged(releases.install(2), "old") is (later is values)


def test_what_was_read_is_kept_and_needs_no_source_again(history, review, monkeypatch):
    source = SITES["keyword"]
    releases = history(source.format(name="old", value="n"), source.format(name="new", value="-n"))
    assert hearing.FILE.read_text() == "2.0\told\tnew\t0\tuse f(new=)\tn\t-n\n"
    monkeypatch.delattr(bridge_tables, "release_sources")
    table = bridge_tables.table_for(releases.index)
    assert '"renamed"' not in "".join(bridge_tables.texts(table, ["vllm.a"]).values())


def test_a_field_that_is_contradicted_names_its_likely_successor(history, review):
    source = SITES["assignment"]
    releases = history(source.format(name="old", value="n"), source.format(name="new", value="-n"))
    with pytest.raises(MissingAttributeError, match="'new' may stand in its place"):
        get_field(releases.install(2).Pool(), "old")


def test_a_look_alike_is_neither_dropped_nor_made_up(history, review):
    review(look_alikes=[LookAlike("2.0", "old", "new", "it is twice as much")])
    releases = history(FUNCTION.format(name="old"), FUNCTION.format(name="new"))
    for number, lacking in ((1, "new"), (2, "old")):
        with pytest.raises(UnsupportedError, match=f"has no argument {lacking!r}"):
            adapt_call(releases.install(number).f)(0, **{lacking: None})
