"""After any change to a source tree of vLLM, a run that reuses findings equals one without.

`WARM_COMMITS=1000` tries more changes, and `WARM_SEED` other ones.
"""

import dataclasses
import os
import random
import re
import shutil
from pathlib import Path

import pytest
from test_kept_results import (
    FIXTURES,
    SEED,
    TANGLED,
    checking_twice,
    configure,
    findings_in,
    replace,
    runs,
)

from checkouts import Repository
from editing import Editor
from made_up import index_of
from scenarios import COMMON_VLLM, RELEASES, vllm_sources
from vllm_compat._tools.check.run import checking
from vllm_compat._tools.check.run.checking import Checker
from vllm_compat._tools.check.run.trees import changed_in_trees, layout_of, trees_read
from vllm_compat._tools.index.model.symbols import Symbol
from vllm_compat._tools.index.query.api import Api
from vllm_compat._tools.index.query.trail import TRAIL, taken
from vllm_compat._tools.index.query.watched import WatchedIndex
from vllm_compat._tools.index.storage.index import Index

__all__ = ["runs"]

COMMITS = int(os.environ.get("WARM_COMMITS", "40"))
_DEFINITION = re.compile(r"^(?:class|def) (\w+).*\n(?:[ \t].*\n)*", re.MULTILINE)


class Upstream:
    """A tree that starts as the newest release of a scenario."""

    def __init__(self, scenario, folder, chance=None):
        texts = COMMON_VLLM.read_text("utf-8"), scenario.text
        self._releases = [{"__init__.py": "", **vllm_sources(each, *texts)} for each in RELEASES]
        self._chance, self.package = chance, folder / "vllm"
        self.arguments = [".", "--vllm-source", str(folder)]
        self.reset(-1)

    def reset(self, release):
        shutil.rmtree(self.package, ignore_errors=True)
        for name, text in self._releases[release].items():
            self.write(name, text)

    def write(self, name, text):
        (self.package / name).parent.mkdir(parents=True, exist_ok=True)
        (self.package / name).write_text(text, "utf-8")

    def change(self):
        """Any that leaves valid Python. It says what it did."""
        kinds = [self._rewind] * 3 + [self._drop_a_line, self._reword, self._move] * 2
        while True:
            paths = sorted(self.package.rglob("*.py"))
            before = {path: path.read_text("utf-8") for path in paths}
            kind = self._chance.choice([*kinds, self._delete, self._restart])
            path = self._chance.choice(paths)
            kind(path, before[path])
            after = {each: each.read_text("utf-8") for each in self.package.rglob("*.py")}
            if after != before and all(map(_compiles, after.values())):
                return f"{kind.__name__} {path}"
            for each, text in before.items():
                self.write(each, text)
            for each in after.keys() - before.keys():
                each.unlink()

    def _rewind(self, path, text):
        """Each difference between the scenario's releases is one that some rule is about."""
        release = self._chance.choice(self._releases)
        self.write(*self._chance.choice(sorted(release.items())))

    def _restart(self, path, text):
        self.reset(self._chance.randrange(len(RELEASES)))

    def _delete(self, path, text):
        if path != self.package / "__init__.py":
            path.unlink()

    def _drop_a_line(self, path, text):
        lines = text.splitlines(keepends=True) or [""]
        del lines[self._chance.randrange(len(lines))]
        self.write(path, "".join(lines))

    def _reword(self, path, text):
        if words := list(re.finditer(r"\w+", text)):
            old, new = self._chance.choice(words), self._chance.choice(words)[0]
            self.write(path, text[: old.start()] + new + text[old.end() :])

    def _move(self, path, text):
        if definitions := list(_DEFINITION.finditer(text)):
            moved = self._chance.choice(definitions)
            home = self._chance.choice(["first_home", "second_home"])
            left = self._chance.choice(["", f"from vllm.{home} import {moved[1]}\n"])
            self.write(path, text.replace(moved[0], left))
            with (self.package / f"{home}.py").open("a", encoding="utf-8") as file:
                file.write(moved[0])


def _compiles(text):
    try:
        compile(text, "", "exec")
    except SyntaxError:
        return False
    return True


@pytest.fixture
def upstream(enter_scenario, tmp_path_factory):
    chance = random.Random(f"upstream{SEED}")
    made = Upstream(enter_scenario(TANGLED), tmp_path_factory.mktemp("tree"), chance)
    configure("")
    return made


def test_any_commit_and_any_edit(runs, upstream):
    chance = random.Random(f"mixed{SEED}")
    editor, history = Editor(Path(), chance), []
    num_reused = num_files = 0
    for _ in range(COMMITS):
        history.append(upstream.change())
        if chance.random() < 0.25:
            history.append(editor.edit())
        more = chance.choice([[], [], ["--since", "2.0"]])
        report = runs.compared(*upstream.arguments, *more, history=history)
        if report.out:
            num_files += report.json["files"]
            num_reused += report.json["files"] - len(runs.checked)
    assert num_reused > num_files / 3


def test_any_commit_since_a_revision(runs, upstream):
    repository, history = Repository(upstream.package.parent), []
    repository.git("init")
    start = repository.commit("Start", {})
    for _ in range(COMMITS // 8):
        history.append(upstream.change())
        repository.commit(history[-1], {})
        arguments = [*upstream.arguments, "--since", start]
        assert runs.report(*arguments, "--no-cache").json == runs.report(*arguments).json, history


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_no_memo_hides_a_read_of_the_index(
    runs, enter_scenario, monkeypatch, tmp_path_factory, path
):
    chance = random.Random(f"{path.stem}{SEED}")
    upstream = Upstream(enter_scenario(path), tmp_path_factory.mktemp("tree"), chance)
    arguments = [*upstream.arguments, "--vllm", "2.0", "--since", "1.0"]
    with monkeypatch.context() as audited:
        audited.setattr(Checker, "_check", checking_twice())
        runs.report(*arguments)
    assert runs.checked

    history = []
    for _ in range(COMMITS // 100):
        history.append(upstream.change())
        runs.compared(*arguments, history=history)


@pytest.mark.parametrize(
    ("old", "new", "affected"),
    [
        ("self.config = config", "self.config = self.rank = config", "worker"),
        ("def pick(second, first)", "def pick(second, first, third)", "patches"),
        ("def load(self, strict): ...", "def load(self): ...", "base"),
        ("self.load(strict=True)", "self.warm_up()", "worker"),
        ("def pick(", "def helper(): ...\ndef pick(", "patches"),
    ],
)
def test_a_commit_reaches_the_files_that_depend_on_it(runs, upstream, old, new, affected):
    before, path = runs.report(*upstream.arguments), f"backend/{affected}.py"
    replace(upstream.package / "worker.py", old, new)
    assert findings_in(runs.compared(*upstream.arguments), path) != findings_in(before, path)
    assert "backend/compat.py" not in runs.checked


@pytest.mark.parametrize(
    ("name", "added"),
    [
        ("model.py", "class Model:\n    def forward(self, x):\n        x.picked = pile(x, deep=1)"),
        ("utils.py", "def unheard_of(): ..."),
    ],
)
def test_a_commit_that_concerns_no_file_has_none_checked(runs, upstream, name, added):
    runs.report(*upstream.arguments)
    with (upstream.package / name).open("a") as file:
        file.write(added)
    runs.compared(*upstream.arguments)
    assert runs.checked == []


def test_a_new_field_concerns_only_the_files_that_ask_for_the_fields(runs, upstream):
    Path("backend/reads.py").write_text("from vllm.config import CacheConfig as C\nC.block_size")
    Path("backend/builds.py").write_text("from vllm.config import CacheConfig as C\nC(16)")
    before = runs.report(*upstream.arguments)
    replace(upstream.package / "config.py", "16", "16\n    first: int = field(kw_only=True)")
    assert runs.compared(*upstream.arguments) != before
    assert "backend/builds.py" in runs.checked
    assert "backend/reads.py" not in runs.checked


def test_what_was_read_two_runs_ago_still_counts(runs, upstream):
    """The run between them checks one other file, and so reads nothing of that module."""
    Path("backend/first.py").write_text("from vllm.envs import VLLM_NEW")
    runs.report(*upstream.arguments)
    Path("backend/second.py").write_text("import vllm")
    runs.report(*upstream.arguments)
    assert runs.checked == ["backend/second.py"]
    upstream.write("envs.py", "")
    assert findings_in(runs.compared(*upstream.arguments), "backend/first.py")


def test_a_read_before_any_file_counts_for_all(runs, upstream, monkeypatch):
    project = checking.Project

    def reading(index, *arguments, **keywords):
        index.timeline("vllm.model", "Model")
        return project(index, *arguments, **keywords)

    monkeypatch.setattr(checking, "Project", reading)
    num_files = runs.report(*upstream.arguments).json["files"]
    upstream.write("model.py", "class Model: ...")
    runs.report(*upstream.arguments)
    assert len(runs.checked) == num_files


def with_a_tree(label, *sources):
    """The last of the sources is the tree's."""
    *releases, tree = index_of(*sources).stored
    whole = index_of(sources[-1]).stored[0]
    header = dataclasses.replace(tree.header, release=label, is_delta=False, digest=repr(sources))
    moves = {name: tree.lines[name] for name in ("@moves", "@proofs") if name in tree.lines}
    return Index([*releases, type(tree)(header, {**whole.lines, **moves})])


def is_stale(ask, old, new):
    assert layout_of(old) == layout_of(new)
    watched, start = WatchedIndex(old), len(TRAIL)
    ask(watched)
    return not taken(start).names().isdisjoint(changed_in_trees(trees_read(watched, None), new))


@pytest.mark.parametrize(
    ("ask", "by_label", "by_content"),
    [
        (lambda index: index.describe(index.everywhere), True, False),
        (lambda index: index.names(index.everywhere), True, False),
        (lambda index: index.releases, True, False),
        (lambda index: index.table(1, "vllm.a"), False, True),
        (lambda index: index.homes("g"), False, True),
        (lambda index: index.homes("f"), False, False),
        (lambda index: index.top_level_names(), True, True),
    ],
)
def test_what_a_question_to_the_index_rests_on(ask, by_label, by_content):
    release, grown = {"a.py": "def f(): ..."}, {"a.py": "def f(): ...\ndef g(): ..."}
    old = with_a_tree("old", release, release)
    assert is_stale(ask, old, with_a_tree("new", release, release)) == by_label
    assert is_stale(ask, old, with_a_tree("old", release, grown)) == by_content


CLASS = "class A:\n    def run(self, fast=0): ...\n"
A = Symbol("vllm.a", "A")


@pytest.mark.parametrize(
    ("ask", "added"),
    [
        (lambda api: api.usage.calls_to("run"), "def f(a): a.run(fast=1)"),
        (lambda api: api.usage.is_used("run"), "def f(a): a.run()"),
        (lambda api: api.usage.heirs("A"), "class B(A): ..."),
        (lambda api: api.usage.receivers("size"), "def f(a): a.size = 1"),
        (lambda api: api.usage.builds("worker_cls"), "def f(worker_cls): worker_cls(rank=1)"),
        (lambda api: api.usage.class_variables(), "def f(worker_cls): worker_cls(rank=1)"),
        (lambda api: api.usage.may_set("a_b"), "def f(a): setattr(a, f'a_{a}', 1)"),
        (lambda api: api.usage.is_hook_read("size"), "def f(a): getattr(a, 'size')"),
        (lambda api: api.roles.uses_of(A), "class B(A): ...\ndef f(a: A): a.run()"),
        (lambda api: api.roles.model_uses(), "def f(model): model.run()"),
        (lambda api: api.conduct.raises(A.child("run")), "    def run(self): raise OSError"),
        (lambda api: api.facts.members(A), "    def stop(self): ..."),
        (lambda api: api.facts.own_fields(A), "    size: int"),
        (lambda api: api.facts.entry(A), "    size: int"),
        (lambda api: api.facts.kind(A), "def A(): ..."),
        (lambda api: api.names.exported("vllm.a", "A"), "__all__ = []"),
        (lambda api: api.names.lookup("vllm.a", "other"), "from other import *"),
        (lambda api: api.bodies.functions("vllm.a"), "def f(a): a.run()"),
        (lambda api: api.bodies.mentions(Symbol("vllm.a", "f")), "def f(a): a.run()"),
        (lambda api: api.index.names_in("vllm.a"), "B = 1"),
    ],
)
def test_an_answer_that_changes_rests_on_a_part_that_changes(ask, added):
    release = {"a.py": CLASS}
    old, new = (with_a_tree("tree", release, {"a.py": CLASS + each}) for each in ("", added))
    assert ask(Api(old)) != ask(Api(new))

    def ask_again(index):
        api = Api(index)
        start = len(TRAIL)
        ask(api)
        del TRAIL[start:]
        ask(api)

    assert is_stale(ask_again, old, new)


def test_a_move_reaches_a_file_that_knows_only_an_older_address(
    runs, enter_scenario, tmp_path_factory
):
    folder = tmp_path_factory.mktemp("tree")
    definition = "def far(first, second):\n    return [first, second, 'long enough'] * 2\n"
    (folder / "scenario.txt").write_text(
        "from vllm.a import far\n"
        "# file: vllm/a.py\nSTAYS = 1\n"
        f"# file: vllm/a.py <2\n{definition}# file: vllm/b.py >=2\n{definition}"
    )
    upstream = Upstream(enter_scenario(folder / "scenario.txt"), folder)
    upstream.write("b.py", "")
    upstream.write("c.py", definition.replace("2", "3").replace("first", "one"))
    assert "it is vllm.c:far" not in runs.report(*upstream.arguments).out
    upstream.write("c.py", definition)
    assert "it is vllm.c:far" in runs.compared(*upstream.arguments).out
