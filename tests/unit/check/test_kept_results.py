"""After any edit, a run that reuses findings reports what a run without the cache does.

`WARM_EDITS=2000` tries more edits, and `WARM_SEED` other ones.
"""

import dataclasses
import os
import random
from pathlib import Path

import pytest

from editing import Editor
from made_up import index_of
from scenarios import Scenario
from vllm_compat._tools.check.model.terms import Global
from vllm_compat._tools.check.run import checking
from vllm_compat._tools.check.run.checking import Checker
from vllm_compat._tools.check.scan.module import scan
from vllm_compat._tools.check.types.watching import changed_parts
from vllm_compat._tools.index.query.reader import Reader, remembered
from vllm_compat._tools.index.query.trail import TRAIL, Reads, note, taken
from vllm_compat._tools.index.storage import store

TANGLED = Path(__file__).with_name("tangled_backend.txt")
FIXTURES = sorted(Path(__file__).parent.glob("*/*.py"))
EDITS, SEED = int(os.environ.get("WARM_EDITS", "80")), os.environ.get("WARM_SEED", "")
SETTINGS = [
    "",
    'vllm = ">=2"',
    'ignore = ["missing-attribute"]',
    'exclude = ["backend/patches.py"]',
    '[tool.vllm-compat.ranges]\n"backend/worker.py" = "<2"',
]
ARGUMENTS = [
    *[["."]] * 6,
    ["backend/worker.py"],
    [".", "--vllm", "3.0"],
    [".", "--vllm", "3.0", "--since", "1.0"],
]


class Runs:
    def __init__(self, command):
        self._command = command
        self.checked = []
        """The files that the latest run didn't take from the cache."""
        self.project = None

    def report(self, *arguments):
        self.checked.clear()
        return self._command("check", *(arguments or ["."]), "--format", "json", "--verbose")

    def compared(self, *arguments, history=()):
        arguments = arguments or ["."]
        cold = self.report(*arguments, "--no-cache")
        warm = self.report(*arguments)
        assert warm == cold, "\n".join(history)
        return warm


@pytest.fixture
def runs(command, monkeypatch):
    made, check = Runs(command), Checker._check

    def noting(self, adviser, breaks):
        made.checked.append(adviser.path.as_posix())
        made.project = self.project
        return check(self, adviser, breaks)

    monkeypatch.setattr(Checker, "_check", noting)
    return made


@pytest.fixture
def tangled(enter_scenario, runs):
    enter_scenario(TANGLED)
    configure("")
    return runs.report()


def configure(text):
    Path("pyproject.toml").write_text(f"[tool.vllm-compat]\n{text}\n")


def replace(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def findings_in(report, path):
    return [each for each in report.json["findings"] if each["path"] == path]


def test_any_edit(runs, tangled):
    chance = random.Random(f"tangled{SEED}")
    editor, history = Editor(Path(), chance), []
    num_reused = num_files = 0
    for _ in range(EDITS):
        if chance.random() < 0.04:
            history.append(chance.choice(SETTINGS))
            configure(history[-1])
        else:
            history.append(editor.edit())
        report = runs.compared(*chance.choice(ARGUMENTS), history=history)
        if report.out:
            num_files += report.json["files"]
            num_reused += report.json["files"] - len(runs.checked)
    assert num_reused > num_files / 3


def test_emptying_the_memos_between_files_changes_no_finding(runs, tangled, monkeypatch):
    remembered, check = [], Checker._check

    def counting(self, adviser, breaks):
        remembered.append(len(self.project.reader._answers))
        return check(self, adviser, breaks)

    monkeypatch.setattr(Checker, "_check", counting)
    monkeypatch.setattr(checking, "_FILES_PER_MEMO", 1)
    assert runs.report(".", "--no-cache") == tangled
    assert set(remembered[1:]) == {0}


def checking_twice():
    """A second check of a file finds every memo filled. One that hides reads would lose some."""
    check = Checker._check

    def twice(self, adviser, breaks):
        reads = []
        for each in (adviser, dataclasses.replace(adviser)):
            start = len(TRAIL)
            result = check(self, each, breaks)
            reads.append(Reads(TRAIL[start:]).names())
        assert reads[0] - reads[1] == set()
        assert "@anything" not in reads[0], "every commit would have this file checked again"
        return result

    return twice


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_each_rules_findings_are_kept_with_all_their_reads(runs, enter_scenario, monkeypatch, path):
    _, *arguments = (enter_scenario(path).commands or [["check", "."]])[0]
    with monkeypatch.context() as audited:
        audited.setattr(Checker, "_check", checking_twice())
        first = runs.report(*arguments)
    assert (runs.report(*arguments), runs.checked) == (first, [])

    editor, history = Editor(Path(), random.Random(f"{path.stem}{SEED}")), []
    for _ in range(EDITS // 100):
        history.append(editor.edit())
        runs.compared(*arguments, history=history)


@pytest.mark.parametrize(
    ("edited", "old", "new", "affected"),
    [
        ("names", "WorkerBase as Base", "pick as Base", "worker"),
        ("names", "new as chosen", "kept as chosen", "users"),
        ("base", "self.own = config.cache_config", "self.rank = 0", "worker"),
        ("base", "return self.config.cache_config", "return self.config", "worker"),
        ("leaf", "shard = 0", "pass", "worker"),
        ("leaf", "class Leaf(Worker)", "class Leaf", "worker"),
        ("callers", "_report(Engine(config))", "_report(config)", "helpers"),
        ("callers", "if is_old():", "if config:", "helpers"),
        ("compat", 'IS_OLD = vllm.__version__ == "1.0"', "IS_OLD = True", "helpers"),
        ("compat", 'return vllm.__version__ == "1.0"', "return True", "old_only"),
        ("platform", "if is_old():", "if True:", "old_only"),
        ("patches", "vllm.utils.extra = 1", "", "users"),
        ("patches", "CacheConfig.pinned = True", "", "users"),
        ("patches", '"vllm.shadow"', '"vllm.other"', "users"),
    ],
)
def test_an_edit_reaches_the_files_that_depend_on_it(runs, tangled, edited, old, new, affected):
    replace(f"backend/{edited}.py", old, new)
    report, path = runs.compared(), f"backend/{affected}.py"
    assert findings_in(report, path) != findings_in(tangled, path)
    assert "backend/__init__.py" not in runs.checked


@pytest.mark.parametrize(
    ("edited", "old", "new"),
    [
        ("base", "class Middle", "# Every line moves.\nclass Middle"),
        ("base", "def load(self): ...", "def load(self):\n        print(self.own)"),
        ("callers", "        _legacy()", "        print(config)\n        _legacy()"),
        # This changes what is read to learn where `_outer` runs, but not the answer.
        ("callers", "        _outer()", "        _outer()\n    if IS_OLD:\n        _outer()"),
    ],
)
def test_an_edit_that_concerns_no_other_file_has_only_its_own_checked(
    runs, tangled, edited, old, new
):
    replace(f"backend/{edited}.py", old, new)
    runs.compared()
    assert runs.checked == [f"backend/{edited}.py"]


def test_a_new_file_has_only_itself_checked(runs, tangled):
    Path("backend/added.py").write_text("from vllm.gone import Gone")
    runs.compared()
    assert runs.checked == ["backend/added.py"]


def test_a_run_on_other_paths_or_releases_leaves_the_results(runs, tangled):
    runs.report("backend/worker.py")
    runs.report(".", "--vllm", "3.0")
    assert (runs.report(), runs.checked) == (tangled, [])


@pytest.mark.parametrize("settings", SETTINGS[1:])
def test_other_settings(runs, tangled, settings):
    configure(settings)
    assert runs.compared().json["findings"] != tangled.json["findings"]


def test_a_file_that_becomes_a_test_no_longer_patches_for_the_others(runs, tangled):
    """Its bytes and its module's name stay the same."""
    Path("tools").mkdir()
    Path("tools/setting.py").write_text("import vllm.utils\nvllm.utils.later = 1")
    Path("plugin.py").write_text("from vllm.utils import later")
    assert findings_in(runs.report(), "plugin.py") == []
    Path("tools").rename("tests")
    assert findings_in(runs.compared(), "plugin.py") != []


def test_other_facts_under_the_same_release_numbers(runs, tangled, tmp_path_factory):
    other = tmp_path_factory.mktemp("other") / "scenario.txt"
    other.write_text(TANGLED.read_text().replace("self.rank = 0  # vLLM <3", "self.rank = 0"))
    Scenario(other).write_index(store.BUNDLED)
    assert runs.compared() != tangled


@pytest.mark.parametrize(
    "obstruct",
    [lambda: Path("a.py").chmod(0o444), lambda: Path("link").hardlink_to("a.py")],
    ids=["read-only", "hard link"],
)
def test_a_file_that_can_no_longer_be_mended(runs, tmp_path, monkeypatch, obstruct):
    monkeypatch.chdir(tmp_path)
    Path("a.py").write_text("from vllm.utils import get_ip\n")
    arguments = ["a.py", "--vllm", "0.20.0"]
    assert runs.report(*arguments).json["findings"][0]["fixable"] == "safe"
    obstruct()
    assert runs.compared(*arguments).json["findings"][0]["fixable"] is None


def test_a_baseline_is_written_and_applied_alike(runs, tangled):
    runs.report(".", "--write-baseline", "warm.json")
    assert runs.checked == []
    runs.report(".", "--write-baseline", "cold.json", "--no-cache")
    assert Path("warm.json").read_text() == Path("cold.json").read_text()
    assert runs.compared(".", "--baseline", "cold.json").json["findings"] == []


def test_an_answer_from_within_a_cycle_depends_on_what_began_the_cycle():
    class Questions:
        reader = Reader(index_of({"a.py": ""}))

        @remembered(in_a_cycle=None)
        def ask(self, name):
            self.ask("second" if name == "first" else "first")
            note(name)

    questions, start = Questions(), len(TRAIL)
    questions.ask("first")
    taken(start)
    questions.ask("second")
    assert taken(start).names() == {"first", "second"}


def test_a_value_that_is_known_for_all_releases_brings_its_reads(runs, tangled):
    types, term = runs.project.types, Global("backend.base", "Base")
    assert len(types.possible(term)) == 1
    start = len(TRAIL)
    types.value(term)
    assert "backend.names/names=Base" in taken(start).names()


@pytest.mark.parametrize(
    ("new", "changed"),
    [
        ("\n\ndef f(a):\n    def g(): ...\n    a.b  =  g", set()),
        ("def f(a):\n    def g(): ...\n    a.b = 1", {"m/stores=b"}),
        ("def f(a):\n    def g(): ...\n    if a.c:\n        a.b = g", {"m/stores=b"}),
    ],
    ids=["position", "value", "guard"],
)
def test_a_part_changes_with_all_but_its_position(new, changed):
    old = "def f(a):\n    def g(): ...\n    a.b = g"
    scans = [scan(each.encode(), "m", is_package=False) for each in (old, new)]
    assert {each for each in changed_parts("m", *scans) if "stores" in each} == changed
