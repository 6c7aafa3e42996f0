"""A tree that is followed change by change has the moves and renames of a first reading."""

import json
import random

import pytest
from packaging.version import Version

from made_up import files_of, index_of
from vllm_compat._tools.base.feedback import silently
from vllm_compat._tools.index.derive import source_facts
from vllm_compat._tools.index.derive.drift import sites, swaps
from vllm_compat._tools.index.derive.steps import STEP_TABLES, Sources, Step, derived_tables
from vllm_compat._tools.index.fetch.files import extract
from vllm_compat._tools.index.fetch.snapshots import Snapshot
from vllm_compat._tools.index.fetch.sources import keep_sources
from vllm_compat._tools.index.fetch.tree_releases import with_snapshot

PICK = "def pick(first):\n    return first + {}\n"
INNER = "def use():\n    from vllm.{} import pick\n    return pick(1)\n"
OUTER = "from vllm.{} import pick\n"
CLASS = "class K:\n    {} = 1\n    def run(self, {}): ...\n"
CALLER = "def call(k, n):\n    return k.run({})\n"
READER = "def read(k):\n" + "".join(f"    a{n} = k.{{0}} + {n}\n" for n in range(3))
TABLE = "TABLE = dict(a='{}', b=len('a value that is too long to be alike by chance'))\n"
# Each file's states, of which the first is the release's.
STATES = {
    "a.py": [PICK.format(1) + TABLE.format("x"), "", ""],
    "b.py": ["", PICK.format(2), PICK.format(2), PICK.format(1)],
    "k.py": [CLASS.format("limit", "size"), *[CLASS.format("most", "_size")] * 2],
    "t.py": ["", TABLE.format("x"), TABLE.format("y")],
    "inner.py": [INNER.format("a"), INNER.format("b"), ""],
    "outer.py": [OUTER.format("a"), OUTER.format("b"), ""],
    "caller.py": [CALLER.format(each) for each in ("size=n", "_size=n", "_size=2 * n")],
    "reader.py": [READER.format(each) for each in ("limit", "most", "other")],
}
RELEASE = {path: states[0] for path, states in STATES.items()}
CHANGED = {path: states[1] for path, states in STATES.items()}


@pytest.fixture
def index():
    keep_sources(Version("1.0"), files_of(RELEASE))
    return index_of(RELEASE)


def followed(index, sources):
    index, position = with_snapshot(index, Snapshot.of(files_of(sources)), "source", silently)
    return {name: json.loads(index.stored[position].lines.get(name, "{}")) for name in STEP_TABLES}


def afresh(sources):
    files = Sources(files_of(RELEASE), files_of(sources))
    before, after = map(extract, files)
    step = Step(earlier=["1.0"], release="source", before=before, after=after, sources=files)
    return derived_tables(step)


def test_random_changes_give_the_tables_of_a_first_reading(index):
    rng, tree, telling = random.Random(0), dict(CHANGED), set()
    last = followed(index, tree)
    for _ in range(250):
        path = rng.choice(list(STATES))
        tree[path] = rng.choice(STATES[path])
        tables = followed(index, tree)
        assert tables == afresh(tree), tree
        if tables != last:
            telling.add(path)
        last = tables
    assert telling == STATES.keys()  # so importers and callers alone made a difference too


def test_only_the_changed_file_is_searched_again(index, monkeypatch):
    before, searched = followed(index, CHANGED), []
    assert before["@renames"]["vllm.k:K.run"] == {"size": "_size"}
    for owner, name in [
        (source_facts, "_listed_imports"),
        (source_facts, "_values"),
        (swaps, "differing_passages"),
        (sites.Source, "_scopes_in"),
    ]:
        work = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, work=work: searched.append(a[-1]) or work(*a))
    caller = STATES["caller.py"][2]
    assert "vllm.k:K.run" not in followed(index, {**CHANGED, "caller.py": caller})["@renames"]
    assert searched == [caller.encode()] * 3


def test_no_cache_leaves_the_facts_of_trees_alone(small_package_data, command, project, cache):
    tree = {f"tree/{path}": text.decode() for path, text in files_of(RELEASE).items()}
    project({**tree, "plugin.py": "from vllm.a import pick, gone\n"})
    check = ("check", "plugin.py", "--vllm-source", "tree", "--format", "json")
    facts = cache.with_name("facts")
    cached = command(*check)
    before = {path: path.stat().st_mtime_ns for path in facts.iterdir()}
    assert before
    assert command(*check, "--no-cache").json == cached.json
    assert {path: path.stat().st_mtime_ns for path in facts.iterdir()} == before  # a read counts
