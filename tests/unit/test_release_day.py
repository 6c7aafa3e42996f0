"""The list with which `add_release.py` ends, on a made-up vLLM, and the command's other steps."""

import shutil
import sys
from pathlib import Path

import pytest

import add_release
from bridges import hearing
from made_up import files_of, index_of
from rehearse_release import missed
from release_day import chores, imitations, interfaces, listing, tables, testing
from release_day.items import Item, merged, render
from release_day.step import Step
from release_day.usage import usage_in
from vllm_compat._shims.common import declaration
from vllm_compat._shims.common.declaration import BaseClass, Shim
from vllm_compat._shims.common.understanding import Record, Switches
from vllm_compat._shims.registry import SHIMS
from vllm_compat._tools.check.model.knowledge.meanings import Calls, Meaning, Reads
from vllm_compat._tools.project.environments import Environment, environments

ROOT = Path(__file__).parents[2]
HELPER = "def helper(rows):\n    kept = [row for row in rows if row]\n    return sorted(kept)[::2]"
OLD = {
    "envs.py": "VLLM_OLD: bool = False",
    "config.py": """
        class Config:
            mode: int = None
            sizes: list = choose("a")
            unread: int = 1
        """,
    "records.py": """
        from dataclasses import dataclass
        @dataclass
        class Step:
            tokens: list
        """,
    "base.py": """
        class Base:
            def hook(self, a): return 1
            def inherited(self): return 1
        """,
    "runner.py": """
        class Runner:
            def __init__(self, config): ...
            def run(self): return 1
            def rest(self): return 1
        def gentle(a): ...
        def doomed(): ...
        """,
    "utils.py": HELPER,
}
NEW = {
    "envs.py": "VLLM_OLD: bool = False\nVLLM_NEW: bool = False",
    "config.py": """
        class Config:
            mode: int = Unchosen(of="mode")
            sizes: list = choose("b")
            unread: int = 2
        """,
    "records.py": """
        from dataclasses import dataclass
        @dataclass
        class Step:
            tokens: tuple
            offset: int = 0
        """,
    "base.py": """
        class Base:
            def hook(self, a, b): return 1
            def inherited(self): return 2
            def late_hook(self): ...
            def _private(self): ...
        """,
    "runner.py": """
        from vllm import envs
        class Runner:
            def __init__(self, config, stream): ...
            def run(self): return envs.VLLM_NEW
            def rest(self):
                "Only this text is new."
                return 1
        def gentle(a, b=None): ...
        """,
    "utils.py": "",
    "helpers.py": HELPER,
}


@pytest.fixture(scope="module")
def step():
    sources = {"1.0": files_of(OLD), "2.0": files_of(NEW)}
    return Step(index_of(OLD, NEW), "2.0", lambda version: sources[str(version)])


@pytest.fixture
def shim(monkeypatch):
    monkeypatch.setattr(declaration, "_declared", {})

    def declare(**fields):
        blank = {"exports": {}, "upstream": (), "remedy": "", "detect": str, "shapes": ()}
        return [Shim(name="mine", **blank | fields)]

    return declare


@pytest.fixture
def usage(tmp_path):
    def read(source):
        (tmp_path / "constants.py").write_text('RUNNER = "vllm.runner"')
        (tmp_path / "user.py").write_text(source)
        return usage_in(tmp_path)

    return read


def texts(items):
    return [item.text for item in items]


def test_a_new_field_and_a_new_switch_are_listed_until_a_list_has_them(step, shim):
    def found(fields, switches):
        record = Record("vllm.records:Step", read=fields)
        imitated = Switches(stands_in_for=("vllm.runner:Runner.run",), read=switches)
        return texts(listing.unlisted(step, shim(records=(record,), switches=imitated)))

    assert found(("tokens",), ()) == [
        "VLLM_NEW is in no list of mine",
        "Step.offset is in no list of mine",
    ]
    assert found(("tokens", "offset"), ("VLLM_NEW",)) == []


def test_a_changed_type_or_default_counts_where_a_shim_reads_it(step, shim, usage):
    shims = shim(records=(Record("vllm.records:Step", read=("tokens", "offset")),))
    code = usage("config.mode, getattr(config, 'sizes'), self.unread")
    assert texts(interfaces.fields(step, shims, code)) == [
        "Step.tokens has the type `tuple` in place of `list`",
        "Config.mode has the default `Unchosen(of='mode')` in place of `None`",
        "Config.sizes has the default `choose('b')` in place of `choose('a')`",
    ]


def test_a_base_class_gives_its_hooks_and_not_the_code_that_is_inherited(step, shim):
    shims = shim(upstream=("vllm.base:Base",), bases=(BaseClass("B", "vllm.base:Base", ()),))
    assert texts(interfaces.hooks(step, shims)) == ["Base gains late_hook, its hook gains b"]
    assert texts(imitations.imitated(step, shims)) == []


def test_imitated_code_is_listed_once_and_only_if_a_body_changed(step, shim):
    def found(*addresses):
        return texts(imitations.imitated(step, shim(switches=Switches(stands_in_for=addresses))))

    assert found("vllm.runner:Runner.rest", "vllm.utils:helper", "vllm.nowhere:f") == []
    assert found("vllm.runner:Runner.run") == ["Runner.run has another body"]
    assert found("vllm.runner:Runner.run", "vllm.runner:Runner") == ["Runner changes run"]
    assert found("vllm.runner") == ["vllm.runner loses doomed; changes Runner.run"]


def test_only_the_uses_that_may_fail_are_listed(step, usage):
    def found(source):
        return texts(interfaces.broken_uses(step, {"shims": usage(source)}))

    assert found("resolve('vllm.utils:helper'), resolve('vllm.runner:gentle')") == []
    assert found("from vllm.utils import helper") == ["helper can't be imported from vllm.utils"]
    assert found("resolve(f'{RUNNER}:doomed')") == ["doomed has no proven place"]
    assert found("from vllm.runner import Runner") == ["Runner gains stream"]


def test_a_name_of_moves_without_a_place(step):
    names = {"helper": "vllm.helpers:helper", "doomed": "vllm.runner:doomed"}
    assert texts(tables.lost_places(step, names)) == [
        "Names of `moves` with no proven place: doomed"
    ]


def test_renames_are_sorted_by_what_the_callers_say(step):
    heard = hearing.load("2.0\ta\tb\t1\n2.0\tc\td\t1\tsite\tprobs\tlogits\n")["2.0"]
    bridged, refused = texts(tables.renames(step, heard))
    assert bridged == "Bridged: a to b" and refused.endswith("something else: c to d")


def test_the_anchor_of_a_meaning(step):
    uses = (Reads("tokens", of="Step"), Reads("tokens"), Calls("helper"), Calls("gentle"))
    found = list(tables.anchors(step, [Meaning("row", "1.0", "", "", uses)]))
    assert texts(found) == [
        "Step.tokens has the type `tuple` in place of `list`",
        "gentle gains b=None",
    ]
    assert found[0].users == ("row",)
    assert found[0].command == "vllm-compat diff 1.0 2.0 vllm.records:Step --source"


def test_a_real_release_names_the_shims_that_it_touches(index):
    def found(release):
        step = Step(index, release, lambda version: {})
        return {(item.text, *item.users) for item in interfaces.bridged(step, [*SHIMS.values()])}

    assert ("Scheduler.schedule gains throttle_prefills=False", "scheduler") in found("0.24.0")
    assert found("0.27.1") == set()


def test_what_one_command_shows_is_one_item():
    sections = {
        "First:": [Item("A gains x", "show A", ("one",))],
        "Second:": [Item("A gains x", "show A", ("two",)), Item("A loses y", "show A")],
        "Third:": [Item("B is new", "show B")],
    }
    listed = render("2.0", merged(sections))
    assert listed.splitlines() == [
        "vLLM 2.0 needs a person for 2 things.",
        *("", "First:", "  1. A gains x. A loses y (one, two)", "       show A"),
        *("", "Third:", "  2. B is new", "       show B"),
    ]
    assert missed(listed, (("gains x", "two"), ("gains x", "B"))) == [("gains x", "B")]


def test_failing_tests_are_listed_by_file(tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_a.py").write_text("def test_bad(): assert 0\ndef test_good(): ...")
    pytest_there = [sys.executable, "-m", "pytest", "-ra", "--color=yes"]
    [item] = testing.failures(pytest_there, tmp_path)
    assert item.text == "1 in tests/test_a.py: test_bad"
    assert item.command.endswith(" -- tests/test_a.py")
    assert testing.failures([sys.executable, "-c", ""], tmp_path) == []
    [item] = testing.failures([sys.executable, "-c", "exit(3)"], tmp_path)
    assert "status 3" in item.text


@pytest.fixture
def checkout(tmp_path):
    for name in (*dict(chores.MENTIONS), "CHANGELOG.md", "scripts/release_results.json"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    return tmp_path


def test_each_mention_of_the_newest_release_is_current_and_can_be_rewritten(checkout, index):
    def changed():
        names = dict(chores.MENTIONS)
        return [n for n in names if (checkout / n).read_bytes() != (ROOT / n).read_bytes()]

    assert chores.name_as_newest(checkout, Environment("9.10.1", "3.11", "2040-01-02")) == []
    assert changed() == list(dict(chores.MENTIONS))
    assert '"9.10.1", CUTOFF = "2040-01-02", THOROUGH' in (checkout / "pyproject.toml").read_text()
    assert 'release_in(">=9.10")' in (checkout / "tests/vllm/support/releases.py").read_text()
    newest = environments(index, index.everywhere.since(index.everywhere.last))[0]
    assert chores.name_as_newest(checkout, newest) == [] and changed() == []

    (checkout / "README.md").write_text("Reworded.")
    [item] = chores.name_as_newest(checkout, newest)
    assert item.text.startswith("README.md no longer names")


def test_the_last_jobs_are_listed_until_they_are_done(checkout):
    assert len(list(chores.unrecorded(checkout, "8.0", "9.0"))) == 2
    (checkout / "CHANGELOG.md").write_text("- vLLM 9.0 is supported.")
    (checkout / "scripts/release_results.json").write_text('{"9.0": {}}')
    assert list(chores.unrecorded(checkout, "8.0", "9.0")) == []
    assert list(chores.oversized(chores.WHEEL_LIMIT)) == []
    assert len(list(chores.oversized(chores.WHEEL_LIMIT + 1))) == 1


def test_a_failed_step_stops_the_command():
    with pytest.raises(SystemExit, match="run the same command again"):
        add_release.run("-c", "exit(1)")
