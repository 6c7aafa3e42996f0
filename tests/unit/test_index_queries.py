"""Sets of releases, the reader that asks once for each difference, and overlays."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from made_up import api_of, index_of
from vllm_compat._tools.index.derive.lineage import Lineages
from vllm_compat._tools.index.extract.classes import class_entries
from vllm_compat._tools.index.model.entries import FunctionEntry
from vllm_compat._tools.index.model.facts import Call
from vllm_compat._tools.index.model.releases import NO_RELEASES, Releases
from vllm_compat._tools.index.model.symbols import UNKNOWN, Symbol
from vllm_compat._tools.index.query.api import Api

POSITIONS = st.integers(0, 70)


@given(st.sets(POSITIONS), st.sets(POSITIONS), POSITIONS)
def test_releases_behave_as_a_set_of_positions(one, other, cut):
    a, b = Releases.of(one), Releases.of(other)
    assert (list(a), len(a), bool(a), cut in a) == (sorted(one), len(one), bool(one), cut in one)
    assert (set(a & b), set(a | b), set(a.without(b))) == (one & other, one | other, one - other)
    assert Releases.union([a, b, a]) == a | b
    assert (a.is_within(b), a.is_within(a | b)) == (one <= other, True)
    a, one = a | Releases.only(cut), one | {cut}
    assert (a.first, a.last) == (min(one), max(one))
    assert set(a.since(cut)) == {each for each in one if each >= cut}
    assert set(a.after(cut)) == {each for each in one if each > cut}
    assert set(a.before(cut)) == {each for each in one if each < cut}
    assert set(a.until(cut)) == {each for each in one if each <= cut}
    assert [each for run in a.runs() for each in run] == sorted(one)
    assert all(run.stop not in one for run in a.runs())
    assert eval(repr(a)) == a


def test_no_releases_have_no_first():
    with pytest.raises(ValueError, match="empty"):
        _ = NO_RELEASES.first


def test_a_question_is_asked_once_for_each_way_in_which_what_it_reads_differs():
    sources = ["def f(x): ...", "def f(x) -> int: ...", "def f(x, y): ...", "", "def f(x): 1"]
    api, f = api_of(*({"a.py": each} for each in sources)), Symbol("vllm.a", "f")

    def answers(ask):
        return [(list(on), answer) for on, answer in api.reader.across(api.index.everywhere, ask)]

    assert answers(lambda: api.facts.params(f)) == [
        ([0, 1, 4], ("x",)),
        ([2], ("x", "y")),
        ([3], None),
    ]
    assert answers(lambda: api.names.find(f)) == [([0, 1, 2, 4], f), ([3], None)]
    assert answers(lambda: api.facts.entry(f))[0] == (
        [0, 4],
        FunctionEntry(params=("x",), is_void=True),
    )
    assert answers(api.reader.position) == [([each], each) for each in range(5)]
    some = Releases.of([1, 3])
    assert answers(lambda: api.reader.is_among(some)) == [([0, 2, 4], False), ([1, 3], True)]


@given(
    st.lists(st.dictionaries(st.sampled_from("ab"), st.sampled_from("fg")), min_size=1, max_size=6)
)
def test_a_name_is_found_in_exactly_the_releases_that_have_it(history):
    api = api_of(*({f"{m}.py": f"def {n}(): ..." for m, n in each.items()} for each in history))
    having = api.reader.where(lambda: api.facts.has(Symbol("vllm.a", "f")))
    assert list(having) == [place for place, each in enumerate(history) if each.get("a") == "f"]


def test_cycles_end():
    api = api_of(
        {
            "a.py": "from .b import x, B\nclass A(B): ...",
            "b.py": "from .a import x, A\nclass B(A): ...",
        }
    )
    assert api.names.find(Symbol("vllm.a", "x")) == UNKNOWN
    assert UNKNOWN in api.names.mro(Symbol("vllm.a", "A"))


class Backend:
    def __init__(self):
        source = "@dataclass\nclass Mine(Base):\n  b: int = 0\n  def run(self): ..."
        self.tables = {"backend": class_entries(ast.parse(source).body[0])}

    def lookup(self, module, name):
        return Symbol(module, name) if name == "Mine" else None

    def bases(self, cls):
        return [Symbol("vllm.a", "Base")] if cls.module == "backend" else None


def test_an_overlays_classes_derive_from_each_releases():
    base = "@dataclass\nclass Base:\n  a: int"
    api = Api(index_of({"a.py": base}, {"a.py": f"{base}\n  new: str"}), Backend())
    mine = Symbol("backend", "Mine")
    constructors = api.reader.across(api.index.everywhere, lambda: api.classes.constructor(mine))
    assert [each for _, each in constructors] == [
        ("self", "a: int", "b: int = 0"),
        ("self", "a: int", "new: str", "b: int = 0"),
    ]
    assert list(api.reader.where(lambda: api.names.find(mine.child("new")))) == [1]
    assert api.names.find(Symbol("backend", "Other")) is None
    assert api.facts.members(mine) == ["b", "run"]
    assert (api.facts.kind(Symbol("backend")), api.facts.kind(Symbol("torch"))) == ("module", None)


def test_how_vllm_uses_a_name():
    source = """
        class Worker:
            def run(self, a, b=0): ...
        def main(worker, layer):
            worker.run(1, b=2)
            layer.scale = 1
    """
    api = api_of({"a.py": ""}, {"a.py": source})
    assert api.usage.calls_to("run") == (Call("run", "worker", 1, ("b",), False),)
    assert api.usage.receivers("scale") == ("layer",)
    assert list(api.reader.where(lambda: api.usage.is_used("run"))) == [1]
    before = api.reader.at(0, lambda: (api.usage.calls_to("run"), api.usage.receivers("scale")))
    assert before == ((), ())


def test_the_latest_meaning_of_an_address_comes_first_even_if_it_had_it_before():
    both = {"a.py": "def f(): ...", "b.py": "def f(): ..."}
    api = api_of(*({**both, "c.py": f"from .{home} import f"} for home in "aba"))
    lineages = Lineages(api).of(Symbol("vllm.c", "f"))
    assert [str(home) for each in lineages for home in each] == ["vllm.a:f", "vllm.b:f"]
