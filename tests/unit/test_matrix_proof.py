"""`matrix --run` records on one release and replays on the others. No environment is built."""

import json
import shlex
import sys
from pathlib import Path

import pytest
import yaml
from packaging.version import Version

from vllm_compat._tools.matrix import pinned, running
from vllm_compat._tools.verify.record.file import Record, write_record
from vllm_compat._tools.verify.record.identity import Identity
from vllm_compat._tools.verify.record.scores import Scores

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PINNED = "[project]\nname = 'plugin'\nversion = '1'\ndependencies = ['vllm{}']\n"
EARLIER = '{"kind": "vllm-compat verify record"}'
CRASH = {"path": "plugin/model.py", "line": 14}
DIFFERENCE = {"kind": "uncalled", "path": "plugin/hook.py", "line": 3, "message": "Not <called>."}


class Releases:
    """Stands for the environments, and for `verify` in them."""

    def __init__(self):
        self.runs, self.missing, self.broken = [], set(), set()

    def build(self, release):
        if release in self.missing:
            raise running.BuildError("No wheel fits.")

    def verify(self, release, words):
        def value(flag):
            return Path(words[words.index(flag) + 1])

        self.runs.append((release, words))
        is_sound = release not in self.broken
        basic = {"name": "basic", "status": "passed", "message": "", "place": None}
        if not is_sound:
            basic.update(status="failed", message="ImportError", place=CRASH)
        report = {"format": 1, "vllm": release, "passed": is_sound, "scenarios": [basic]}
        if "--against" in words:
            report.update(against=value("--against").read_text(), differences=[DIFFERENCE])
        elif is_sound:
            value("--record").write_text(release)
        value("--report").write_text(json.dumps(report))

    @property
    def order(self):
        return [(release, words[-2]) for release, words in self.runs]


@pytest.fixture
def releases(project, monkeypatch):
    made = Releases()
    project({"pyproject.toml": PINNED.format(">=0.29,<0.30")})
    lean = running.LeanEnvironment
    monkeypatch.setattr(running, "find_uv", lambda: "uv")
    monkeypatch.setattr(lean, "build", lambda self, _: made.build(self._environment.release))
    monkeypatch.setattr(
        lean, "run", lambda self, words, *_: made.verify(self._environment.release, words)
    )
    return made


@pytest.fixture
def run(command):
    return lambda *flags: command("matrix", "--run", "--vllm", "0.20.0,0.36.0", *flags)


def test_the_pinned_release_records_first_though_the_range_lacks_it(releases, run):
    result = run("--host", "--model", "qwen3", "--plugin", "mine", "--record", "kept/record.json")
    assert releases.order == [
        ("0.29.0", "--record"),
        ("0.20.0", "--against"),
        ("0.36.0", "--against"),
    ]
    assert all("--host --model qwen3 --plugin mine" in " ".join(w) for _, w in releases.runs)
    assert "Recording on vLLM 0.29.0, the only one that `vllm<0.30,>=0.29` in pyp" in result.err
    assert Path("kept/record.json").read_text() == "0.29.0"
    assert result.status == 0
    assert result.out.splitlines() == [
        "       0.20.0   0.29.0   0.36.0",
        "basic  passed   passed   passed",
        "",
        "What differs from the record of 0.29.0:",
        "  On 0.20.0, 0.36.0: plugin/hook.py:3: Not <called>.",
        "3 of 3 releases passed.",
    ]
    assert "- On 0.20.0, 0.36.0: ` plugin/hook.py:3: Not" in run("--format", "markdown").out


@pytest.mark.parametrize("trouble", ["missing", "broken"])
def test_without_a_record_no_release_is_proved(releases, run, command, project, trouble):
    project({"record.json": EARLIER})
    getattr(releases, trouble).add("0.29.0")
    result = run("--host", "--record", "record.json", "--reports", "reports")
    assert (result.status, "--against" in str(releases.runs)) == (1, False)
    assert "0.20.0, 0.36.0: It wasn't run, since recording on 0.29.0 failed." in result.out
    assert "0 of 3 releases passed." in result.out
    assert Path("record.json").read_text() == EARLIER
    assert command("matrix", "--summary", "reports").out == result.out


def test_a_release_that_cant_be_installed_says_why_and_the_others_go_on(releases, run):
    releases.missing.add("0.20.0")
    releases.broken.add("0.36.0")
    assert run().out.splitlines()[:6] == [
        "           0.20.0   0.29.0   0.36.0",
        "(install)  failed   passed   passed",
        "basic      -        passed   failed",
        "",
        "0.20.0: Its environment couldn't be built. No wheel fits.",
        "basic, failed on 0.36.0: ImportError (at plugin/model.py:14)",
    ]


def test_a_backend_without_a_pin_is_judged_on_each_release_that_was_asked(releases, run, project):
    project({"pyproject.toml": PINNED.format(">=0.27")})
    releases.broken.add("0.36.0")
    assert "1 of 2 releases passed." in run().out
    assert releases.order == [("0.36.0", "--record"), ("0.20.0", "--record")]


def test_a_backend_that_fails_to_record_still_gets_each_releases_scenarios(releases, run):
    releases.broken.add("0.29.0")
    result = run().out
    assert "basic    passed   failed   passed\n(proof)  failed   failed   failed" in result
    assert "0.20.0, 0.36.0: It isn't proved, since recording on 0.29.0 failed." in result
    assert "0 of 3 releases passed." in result


def test_a_committed_record_is_replayed_unless_a_new_one_is_asked_for(releases, run, project):
    scores = {"model": [Scores(2, [{0: 1.0}])]}
    parts = {"identity": Identity("llama", {}), "checkpoint": None, "statuses": {}, "kept": {}}
    write_record(Record(release="0.29.0", scores=scores, **parts), Path("kept.json"))
    replays = [("0.20.0", "--against"), ("0.36.0", "--against")]
    assert (run("--against", "kept.json").status, releases.order) == (0, replays)
    assert "another model" in run("--against", "kept.json", "--model", "qwen3").err
    project({"pyproject.toml": "[tool.vllm-compat.verify]\nagainst = 'kept.json'"})
    assert (run().status, releases.order) == (0, replays * 2)
    assert (run("--pinned", "0.20.0").status, releases.order[4]) == (0, ("0.20.0", "--record"))


def test_a_plugin_on_the_host_never_records_on_a_second_guess(releases, run, project):
    project({"pyproject.toml": PINNED.format(">=0.20")})
    releases.broken.add("0.36.0")
    assert "0 of 2 releases passed." in run("--host").out


def test_it_names_a_requirement_that_excludes_a_release_which_passed(releases, run, project):
    releases.broken.add("0.36.0")
    assert "`vllm<0.30,>=0.29` in pyproject.toml excludes 0.20.0, which passed" in run().err
    project({"pyproject.toml": PINNED.format(">=0.20,<0.30")})
    assert "widen" not in run().err


def test_a_named_pin_wins(releases, run):
    run("--pinned", "0.36.0")
    assert releases.order == [("0.36.0", "--record"), ("0.20.0", "--against")]


@pytest.mark.parametrize(
    ("requirement", "installed", "expected"),
    [
        ("==0.27.0", None, "0.27.0"),
        ("~=0.27.0", None, "0.27.1"),
        ("~=0.27.0", "0.27.0", "0.27.0"),
        ("~=0.27.0", "0.36.0", "0.27.1"),
        (">=0.19,<0.30", None, "0.29.0"),
        (">=0.27", None, "0.27.0"),
        (">=0.19", None, "0.35.0"),
        (">=0.19", "0.29.0", "0.29.0"),
        (">=0.19", "0.99.0", "0.35.0"),
        ("==0.9.0", None, "0.35.0"),
        ("", None, "0.35.0"),
    ],
)
def test_the_default_pin(project, monkeypatch, requirement, installed, expected):
    ported = "[tool.vllm-compat]\nvllm = '>=0.19'"
    project({"pyproject.toml": PINNED.format(requirement) + ported})
    monkeypatch.setattr(pinned, "_installed_release", lambda: installed and Version(installed))
    known = [*map(Version, ("0.19.0", "0.19.1", "0.27.0", "0.27.1", "0.29.0", "0.35.0", "0.36.0"))]
    pin = pinned.default_pin(Path(), known, [Version("0.19.1"), Version("0.35.0")])
    assert str(pin.release) == expected


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--run", "--pinned", ">=0.20"], "one release"),
        (["--run", "--pinned", "0.10.2"], "start at vLLM 0.11.0"),
        (["--run", "--against", "absent.json"], "absent.json"),
        (["--run", "--model", "absent/config.json"], "absent/config.json"),
        (["--run", "--against", "pyproject.toml"], "is no record"),
        (["--run", "--record", "pyproject.toml"], "is no record"),
        (["--run", "--against", "a", "--record", "b"], "records nothing"),
        (["--verify", "--pinned", "0.20.0"], "goes with --run"),
        (["--host"], "goes with --run or --verify"),
        (["--verify", "--model", "${{ secrets.X }}"], "would act on"),
        (["--run", "--scenario", "spam"], "none of the scenarios"),
        (["--verify", "--model", "config.json"], "pass --against FILE"),
    ],
)
def test_misuse_shows_before_anything_is_built(releases, command, flags, cause):
    result = command("matrix", "--vllm", "0.20.0", *flags)
    assert (result.status, cause in result.err, releases.runs) == (2, True, [])


def test_the_written_files_verify_the_same_thing(command, releases):
    flags = ["--host", "--model", "my: #1/config.json", "--plugin", "a"]
    flags += ["--scenario", "spawn", "--against", "r.json"]
    arguments = ["matrix", "--vllm", "0.20.0", "--verify", *flags]
    [in_tox] = tomllib.loads(command(*arguments).out)["env_run_base"]["commands"]
    steps = yaml.safe_load(command(*arguments, "--format", "github").out)["jobs"]["test"]["steps"]
    assert in_tox[2:-2] == shlex.split(steps[-2]["run"])[2:-2] == flags


def test_a_plugin_whose_code_never_ran_is_named_below_the_table(command, project):
    idle = {"name": "mine", "passed": False, "message": "It never ran.", "place": CRASH}
    report = {"format": 1, "vllm": "0.20.0", "passed": False, "scenarios": [], "required": [idle]}
    project({"report.json": json.dumps(report)})
    told = "0.20.0: The plugin mine: It never ran. (at plugin/model.py:14)"
    assert told in command("matrix", "--summary", "report.json").out
