"""Reading costs only the files that no cache knows, and gives what a first reading gives."""

import ast
import random
import shutil
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from made_up import files_of, index_of
from vllm_compat._tools.base.cache import BoundedCache
from vllm_compat._tools.base.feedback import silently
from vllm_compat._tools.index.extract import walking
from vllm_compat._tools.index.fetch import kept, shares, tree_releases
from vllm_compat._tools.index.fetch.files import extract
from vllm_compat._tools.index.fetch.reading import TreeReader
from vllm_compat._tools.index.fetch.snapshots import Snapshot, blob_id
from vllm_compat._tools.index.fetch.tree_releases import with_snapshot
from vllm_compat._tools.index.model.facts import HOMES, MODULES, IndexDataError
from vllm_compat._tools.index.storage import store

SOURCES = {
    "a.py": "def load(path, strict=False):\n    return open(path).read(), strict",
    "b.py": "from vllm.a import load\ndef start():\n    return load('x', strict=True)",
    "c.py": "LIMIT = 1",
}
MOVED = {**SOURCES, "a.py": "from vllm.d import load", "d.py": SOURCES["a.py"]}
PATHS = [
    *("a.py", "a/__init__.py", "a/b.py", "a.abi3.so", "c/d/e.py", "c.py", "no-module.py"),
    *("cli_args.py", "args.py", "models/m.py", "third_party/t.py"),
]
# What one says changes the rows that another gives in the tables that gather over all modules.
PIECES = [
    "def run(x, y=0): return x",
    "def run(x): return x.size",
    "def go(worker): worker.run(1, y=2); worker.hook(); worker.size = 1",
    "def make(worker_cls, runner): return worker_cls(rank=0), runner.run(1, 2), Worker(1)",
    "class Worker:\n size: int = 0\n def run(self, x, y=0): self.hook(y=1)",
    "class Runner:\n def hook(self, y=0): ...",
    "from vllm.a import Worker\nclass Mine(Worker): ...",
    "class EnableDisableAction: ...",
    "class Args:\n enable_x: bool = False\n def add_cli_args(cls, p): p.add_argument(f'--{cls}')",
    "from vllm.args import Args\ndef make_arg_parser(p): Args.add_cli_args(p)",
]


@pytest.fixture
def facts(cache):
    return cache.with_name("facts")


@pytest.fixture
def parsed(monkeypatch):
    """The paths that were parsed since this was last called."""
    paths, read_module = [], shares.read_module

    def noting(path, source):
        paths.append(path.removeprefix("vllm/"))
        return read_module(path, source)

    def take():
        taken = sorted(paths)
        paths.clear()
        return taken

    monkeypatch.setattr(shares, "read_module", noting)
    return take


def snapshot_of(sources):
    return Snapshot.of(files_of(sources))


def without_cache(monkeypatch, work):
    with monkeypatch.context() as patch:
        patch.setattr(BoundedCache, "read", lambda *_: None)
        patch.setattr(BoundedCache, "save", lambda *_: None)
        return work()


def tree_lines(index, sources, **options):
    index, position = with_snapshot(index, snapshot_of(sources), "source", silently, **options)
    return index.stored[position].lines


def history(seed, length=25):
    """Edits, additions, deletions and renames, among paths of which some hide others."""
    chance, sources = random.Random(seed), {}
    for _ in range(length):
        for _ in range(chance.randint(1, 3)):
            path, other = chance.sample(PATHS, 2)
            roll = chance.random()
            if roll < 0.7 or path not in sources:
                sources[path] = "\n".join(chance.sample(PIECES, chance.randint(0, 4)))
            elif roll < 0.85:
                sources[other] = sources.pop(path)
            else:
                del sources[path]
        yield dict(sources)


@pytest.mark.parametrize("seed", range(6))
def test_any_history_ends_as_a_first_reading_does(seed, monkeypatch):
    reader, last, seen = TreeReader(), {}, set()
    for sources in history(seed):
        snapshot, first = snapshot_of(sources), TreeReader()
        tables = reader.tables(snapshot)
        assert tables == without_cache(monkeypatch, lambda: first.tables(snapshot))  # noqa: B023
        assert reader.reading == first.reading
        assert all(last[name] is each for name, each in tables.items() if last.get(name) == each)
        last = tables
        seen.update(tables)
    assert seen >= {"@builds", "@calls/ru", "@heirs", "@stores", "@unread"}


@pytest.mark.parametrize("seed", range(3))
def test_a_tree_that_changes_has_the_tables_of_a_new_one(seed, monkeypatch):
    states = list(history(seed, 14))
    index = index_of(states[0], states[5])
    for sources in states[6:]:
        fresh = without_cache(monkeypatch, lambda: tree_lines(index, sources))  # noqa: B023
        assert tree_lines(index, sources) == fresh


def test_flags_follow_a_change_in_another_module():
    sources = {"cli_args.py": PIECES[-1], "args.py": PIECES[-2]}
    reader = TreeReader()
    assert "--disable-x" not in reader.tables(snapshot_of(sources))["@flags"]
    assert "--disable-x" in reader.tables(snapshot_of({**sources, "u.py": PIECES[-3]}))["@flags"]
    assert "@flags" not in reader.tables(snapshot_of({}))


def test_the_lines_are_those_that_a_whole_release_stores():
    reader, snapshot = TreeReader(), snapshot_of({**SOURCES, "e.py": "\n".join(PIECES)})
    header = store.Header(release="1.0", previous=None, is_delta=False)
    lines, whole = reader.lines(snapshot), store.encode(header, reader.tables(snapshot))
    assert {**lines, HOMES: b""} == {**whole.lines, HOMES: b""}
    assert reader.table(HOMES) == whole.homes()


def test_a_package_hides_a_module_only_while_it_is_there():
    reader, module = TreeReader(), {"a.py": "IN_MODULE = 1"}
    package = {**module, "a/__init__.py": "IN_PACKAGE = 1"}
    names = [list(reader.tables(snapshot_of(each))["vllm.a"]) for each in (module, package, module)]
    assert names == [["IN_MODULE"], ["IN_PACKAGE"], ["IN_MODULE"]]


def test_a_release_and_a_tree_share_their_files(parsed):
    index = index_of(SOURCES)
    assert parsed() == ["__init__.py", "a.py", "b.py", "c.py"]
    tree_lines(index, MOVED)
    assert parsed() == ["a.py", "d.py"]  # the same text, but a module's facts name it
    extract(files_of(MOVED))
    assert parsed() == []


def test_a_known_file_is_not_even_asked_for():
    extract(files_of(SOURCES))
    whole, asked = snapshot_of({**SOURCES, "c.py": "LIMIT = 2"}), []
    TreeReader().tables(Snapshot(whole.hashes, lambda each: asked.extend(each) or whole.read(each)))
    assert asked == ["vllm/c.py"]


def test_a_blob_id_is_gits():
    content = b"caf\xe9\r\n"
    done = subprocess.run(["git", "hash-object", "--stdin"], input=content, capture_output=True)
    assert done.stdout.decode().strip() == blob_id(content)


def test_a_file_that_cannot_be_parsed_leaves_the_reader_usable():
    reader = TreeReader()
    reader.tables(snapshot_of(SOURCES))
    with pytest.raises(IndexDataError, match=r"Can't parse vllm/c\.py"):
        reader.tables(snapshot_of({**MOVED, "c.py": "def ("}))
    assert reader.tables(snapshot_of(MOVED)) == extract(files_of(MOVED))


def test_a_conflict_is_not_blamed_on_python():
    with pytest.raises(IndexDataError, match=r"vllm/c\.py has a conflict's markers"):
        extract(files_of({"c.py": "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> 1a2b3c4\n"}))


def test_moves_are_sought_again_only_if_a_file_or_the_source_changed(monkeypatch):
    index, calls, step_tables = index_of(SOURCES), [], tree_releases.step_tables
    monkeypatch.setattr(
        tree_releases, "step_tables", lambda *a, **k: calls.append(1) or step_tables(*a, **k)
    )
    for sources in (MOVED, MOVED, {**MOVED, "c.py": "LIMIT = 2"}):
        assert tree_lines(index, sources)["@moves"] == b'{"vllm.a:load":"vllm.d:load"}'
    assert len(calls) == 2
    assert "@moves" not in tree_lines(index, SOURCES)
    monkeypatch.setattr(tree_releases, "has_source", lambda *_: True)
    tree_lines(index, SOURCES)
    assert len(calls) == 4


def test_a_memo_serves_no_other_index():
    assert "@moves" in tree_lines(index_of(SOURCES), MOVED)
    assert "@moves" not in tree_lines(index_of(MOVED), MOVED)


def test_a_checkout_borrows_what_a_build_writes():
    index = index_of({**SOURCES, "_version.py": "version = '1.0'"})
    lines = tree_lines(index, SOURCES)
    assert b"vllm._version" in lines[MODULES]
    assert b"version" in lines["vllm._version"]
    assert b"own" in tree_lines(index, {**SOURCES, "_version.py": "own = 1"})["vllm._version"]


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-1]),
    "junk": lambda path: BoundedCache(path.parent).save(path.name, b"junk"),
    "code": lambda path: BoundedCache(path.parent).save(
        path.name, zlib.compress(b"cos\nmkdir\n(Vran\ntR.")
    ),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=list(DAMAGE))
def test_damage_to_any_one_file_changes_nothing(facts, tmp_path, monkeypatch, damage):
    monkeypatch.chdir(tmp_path)
    index = index_of(SOURCES)
    wanted = without_cache(monkeypatch, lambda: tree_lines(index, MOVED))
    tree_lines(index, SOURCES)
    whole = shutil.copytree(facts, tmp_path / "whole")
    for path in whole.iterdir():
        shutil.rmtree(facts)
        shutil.copytree(whole, facts)
        damage(facts / path.name)
        assert tree_lines(index, MOVED) == wanted
    assert not (tmp_path / "ran").exists()


def test_a_reader_whose_cache_cannot_be_written_still_reads_each_file_once(facts, parsed):
    facts.parent.mkdir(parents=True)
    facts.write_text("in the way, which stops root too")
    reader = TreeReader()
    first = reader.tables(snapshot_of(SOURCES))
    parsed()
    reader.tables(snapshot_of(MOVED))
    assert (reader.tables(snapshot_of(SOURCES)), parsed()) == (first, ["a.py", "d.py"])


def test_runs_that_evict_each_others_files_agree(facts, monkeypatch):
    releases = [index_of(SOURCES) for _ in range(12)]
    states = [SOURCES, MOVED] * 6
    wanted = [tree_lines(*each) for each in zip(releases, states, strict=True)]
    monkeypatch.setattr(kept, "_LARGEST_BYTES", 4 * 4096)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(tree_lines, releases, states)) == wanted
    extract(files_of({f"m{number}.py": "" for number in range(9)}))
    assert len(list(facts.iterdir())) == 4


def test_another_extractor_reads_again(tmp_path, monkeypatch, parsed):
    monkeypatch.setattr(kept, "_INDEX_CODE", tmp_path)
    monkeypatch.setattr(kept, "_code_digest", kept._code_digest.__wrapped__)
    read = []
    for code in ("one", "two", "one"):
        (tmp_path / "classes.py").write_text(code)
        extract(files_of({}))
        read.append(parsed())
    assert read == [["__init__.py"], ["__init__.py"], []]


@pytest.mark.parametrize("module", [ast, random, shutil, subprocess])
def test_the_fast_walks_meet_what_pythons_own_does(module):
    with open(module.__file__, "rb") as file:
        tree = ast.parse(file.read())
    every = set(ast.walk(tree))
    wanted = {each for each in every if isinstance(each, ast.expr | ast.stmt | ast.arg)}
    assert wanted <= set(walking.nodes_below(tree))
    statements = {each for each in wanted if isinstance(each, ast.stmt)}
    assert statements <= set(walking.nested_statements(tree)) <= every
