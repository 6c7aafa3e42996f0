"""The hash of a function's body, and whether a body changed between two releases."""

import ast
import lzma
from pathlib import Path

import pytest

from made_up import index_of
from vllm_compat._tools.index.extract.bodies import body_hashes
from vllm_compat._tools.index.model.facts import Fact
from vllm_compat._tools.index.model.symbols import Symbol
from vllm_compat._tools.index.query.bodies import Changed, body_changed
from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index


def hash_of(body):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return body_hashes(ast.parse(f"async def f():\n{lines}"))["f"]


# The shipped index holds hashes like these, so they must be the same on every Python, for good.
STORED = {
    "return 1": "99297cf0",
    "return f'{a} and {b!r:>{width}.{digits}f}{c:}'": "f3a3d18b",
    "return 'a' f'{b}' 'c' f'' f'd{{}}' u'e'": "61b5d908",
    "return f'{a = }{b=!s:^10}{c:{d}}', f\"{e['k']}{f'{g}'}\"": "915b4d94",
    "return f'''\\N{BULLET}\\n{a}\n''', rf'\\d{b}'": "f396c9c2",
    "return 'é\\U0001fae8\\ud800', b'\\xff', 1e400, -0.0, 2j, ..., None, True, 10**40": "4b800188",
    "def g(a, /, b=1, *c, d, e=2, **f): yield a\nclass C(B, k=1): x: int = 0": "8aaa6806",
    "match a:\n  case [1, *b] | {'k': b, **c} if d: e()\n  case C(x, y=None) as z: e()": "bd603c4e",
    "try: await a\nexcept (B, C) as e: raise D from e\n"
    "else: del a[1:2, ::3]\nfinally: b()": "eab06d64",
    "async with a as b, c: x = [i async for i in b if (j := i)], {**k}, lambda: 0": "40de9823",
    "global g\nfrom . import a as b\nwhile a < b <= c: g += 1\nassert not a, b": "69c1250d",
}


@pytest.mark.parametrize("body", STORED)
def test_a_hash_is_the_same_on_every_python(body):
    assert hash_of(body) == STORED[body]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a()", '"""Told."""\n# Why.\n\na()  # How.'),
        ("def g():\n  return 1", "def g():\n  'Told.'\n  return 1"),
        ("return g(a, b)", "return (g(\n  a,\n  b,\n))"),
        ("a(); b()", "a()\nb()"),
        ("return 'ab', 16", 'return u"a" """b""", 0x10'),
        ("return f'a{b}c'", "return 'a' f\"{ b }\" 'c'"),
        ("return 'a'", "return f'a'"),
        ("pass", "..."),
        ("pass", "'Told.'"),
        ("x: Optional[int] = None", "x: int | None = None"),
        ("x: List[int]", "x: list[int]"),
        ("self.x = 1", "self.x: int = 1"),
    ],
)
def test_spelling_does_not_change_it(one, other):
    assert hash_of(one) == hash_of(other)


def test_each_change_of_meaning_changes_it():
    bodies = [
        *("if a:\n  b()\n  c()", "if a:\n  b()\nc()", "if a:\n  b()\nelse:\n  c()", "b()\nc()"),
        *("c()\nb()", "return", "return a", "return 'a'", "return b'a'", "return 'a '", "a"),
        *("return 1", "return 1.0", "return True", "return '1'", "return None", "return 'None'"),
        *("return a - b", "return b - a", "return a < b", "return a <= b", "return a[b:]"),
        *("return a[:b]", "g(a, b)", "g(a, b=b)", "g((a, b))", "g([a, b])", "g([a], b)", "g(*a)"),
        *("return f'{a}'", "return f'{a!r}'", "return f'{a:3}'", "return f'{a} '", "del a"),
        *("return f' {a}'", "class C: x = 1", "class C: x: int = 1", "class C: x: ClassVar = 1"),
    ]
    assert len(set(map(hash_of, bodies))) == len(bodies)


def test_a_very_deep_body_has_one():
    assert hash_of("return " + " + ".join("a" * 900)) != hash_of("return " + " + ".join("a" * 901))


MEMBERS = """
class A:
    @overload
    def f(self): ...
    def f(self):
        def inner(): return {inner}
    @property
    def p(self): return 1
    @p.setter
    def p(self, value): self._p = {setter}
    class B:
        def g(self): return 1
if fast:
    def h(): return 1
else:
    def h(): return {branch}
"""


@pytest.mark.parametrize(("edit", "name"), [("inner", "A.f"), ("setter", "A.p"), ("branch", "h")])
def test_every_definition_of_a_name_counts(edit, name):
    parts = {"inner": 1, "setter": 1, "branch": 1}
    before = body_hashes(ast.parse(MEMBERS.format(**parts)))
    after = body_hashes(ast.parse(MEMBERS.format(**{**parts, edit: 2})))
    assert list(before) == ["A.f", "A.p", "A.B.g", "h"]
    assert [each for each in before if before[each] != after[each]] == [name]


def test_whether_a_body_changed():
    index = index_of(
        {"a.py": "def f(x): return x"},
        {"a.py": "def f(x, y=0):\n  # The same.\n  return x"},
        {"a.py": "def f(x): return -x"},
        {"b.py": "def f(x): return x"},
    )
    f = Symbol("vllm.a", "f")
    assert body_changed(index, f, 0, 1) is Changed.NO
    assert body_changed(index, f, 1, 2) is Changed.YES
    assert body_changed(index, f, 0, 3) is Changed.UNKNOWN
    assert body_changed(index, f, 0, 3, moved_to=Symbol("vllm.b", "f")) is Changed.NO


def test_bodies_are_unknown_in_a_cache_file_of_format_1(cache, small_package_data):
    cache.mkdir(parents=True)
    text = Path(__file__).with_name("format-1.api").read_bytes().rstrip(b"\n")
    (cache / f"2.0{store.SUFFIX}").write_bytes(lzma.compress(text))
    index = Index.load()
    old, new = Symbol("vllm.a", "f"), Symbol("vllm.b", "f")
    assert [each.header.extractor > 1 for each in index.stored] == [True, False]
    assert index.names(index.knowing(Fact.BODIES)) == ["1.0"]
    assert body_changed(index, old, 0, 0) is Changed.NO
    assert body_changed(index, old, 0, 1, moved_to=new) is Changed.UNKNOWN
    assert body_changed(index, new, 1, 1) is Changed.UNKNOWN
    assert index.entries(1, "vllm.b")["f"].params == ("x", "y: int = 0")
    assert index.homes("f") == ["vllm.a", "vllm.b"]


def test_the_package_knows_every_releases_bodies(index):
    assert index.knowing(Fact.BODIES) == index.everywhere
    schedule = Symbol("vllm.v1.core.sched.scheduler", "Scheduler.schedule")
    old, patch, new = map(index.position, ("0.11.1", "0.11.2", "0.12.0"))
    assert body_changed(index, schedule, old, patch) is Changed.NO
    assert body_changed(index, schedule, patch, new) is Changed.YES
