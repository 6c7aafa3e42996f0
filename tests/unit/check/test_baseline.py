"""A baseline hides the findings that were accepted, and no other."""

import json
import random
import shutil
from pathlib import Path

import pytest

from made_up import files_of

GONE = "from vllm.utils import get_ip\n"
ROW = {"path": "a.py", "code": "missing-name", "severity": "error", "name": "get_ip", "count": 1}
ROW |= {"subject": "vllm.utils:get_ip", "releases": ["0.20.0"]}
LEVEL = "from vllm.config import {0}\ndef f(config: {0}):\n    return config.level\n"


@pytest.fixture
def lines(command, project):
    project({"a.py": GONE, "b.py": GONE, "pyproject.toml": ""})
    assert command("check", ".", "--write-baseline", "accepted.json").status == 0

    def check(*options):
        report = command("check", ".", *options, "--format", "json").json
        return [(each["path"], each["line"]) for each in report["findings"]], report["in_baseline"]

    return check


def test_an_accepted_finding_stays_hidden_when_it_moves(lines, project):
    project({"a.py": f"\n\n{GONE}"})
    assert lines("--baseline", "accepted.json") == ([], 2)


def test_a_new_finding_shows(lines, project):
    project(
        {"a.py": f"{GONE}import vllm.gone", "b.py": f"{GONE}def f():\n    {GONE}", "c.py": GONE}
    )
    expected = [("a.py", 2), ("b.py", 1), ("b.py", 3), ("c.py", 1)]
    assert lines("--baseline", "accepted.json") == (expected, 1)


def test_a_warning_that_became_an_error_shows(command, lines, project):
    project({"a.py": f"def _unused():\n    {GONE}"})
    command("check", ".", "--write-baseline", "accepted.json")
    project({"a.py": GONE})
    assert lines("--baseline", "accepted.json") == ([("a.py", 1)], 1)


def test_the_setting_names_it_for_any_working_folder(command, lines, project, monkeypatch):
    project({"pyproject.toml": "[tool.vllm-compat]\nbaseline = 'accepted.json'", "sub/x.py": ""})
    assert (lines(), lines("--no-baseline")[1]) == (([], 2), 0)
    monkeypatch.chdir("sub")
    assert "The baseline holds 2 more findings." in command("check", "..").out


def test_writing_for_one_file_keeps_the_others(command, lines, project):
    project({"a.py": ""})
    command("check", "a.py", "--write-baseline", "accepted.json")
    assert [each["path"] for each in json.loads(Path("accepted.json").read_text())["findings"]] == [
        "b.py"
    ]


def test_it_is_read_as_windows_saves_it(lines):
    path = Path("accepted.json")
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert lines("--baseline", "accepted.json") == ([], 2)


@pytest.mark.parametrize("option", ["--baseline", "--write-baseline"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("notes", "is not a baseline"),
        ("[]", "is not a baseline"),
        ('{"format": 1}', "lacks the key 'findings'"),
        ('{"format": 3}', "Upgrade vllm-compat"),
        ('{"format": "2"}', "format must be a whole number"),
        (json.dumps({"format": 2, "findings": [{**ROW, "releases": "0.20.0"}]}), "list of strings"),
        (json.dumps({"format": 2, "findings": [{**ROW, "count": "1"}]}), 'number, and is "1"'),
    ],
)
def test_another_file_is_refused_and_kept(command, project, option, text, cause):
    project({"a.py": GONE, "other": text})
    result = command("check", "a.py", option, "other")
    assert (result.status, cause in result.err, Path("other").read_text()) == (2, True, text)


@pytest.mark.parametrize("option", ["--baseline", "--write-baseline"])
def test_a_missing_folder_is_an_error(command, project, option):
    project({"a.py": GONE})
    result = command("check", "a.py", option, "no/accepted.json")
    assert (result.status, "No such file or directory" in result.err) == (2, True)


@pytest.fixture
def accept(command):
    return lambda *options: command("check", *options, "--write-baseline", "accepted.json")


@pytest.fixture
def left(command):
    """Each finding that the baseline doesn't hide, with its releases."""

    def check(*options):
        report = command("check", *options, "--baseline", "accepted.json", "--format", "json").json
        return [(each["message"], each["releases"]) for each in report["findings"]]

    return check


def rows():
    return json.loads(Path("accepted.json").read_text())["findings"]


def store_format_1(*changes):
    old = {key: ROW[key] for key in ("path", "code", "severity", "name", "count")}
    document = {"format": 1, "findings": [old | each for each in changes]}
    Path("accepted.json").write_text(json.dumps(document))


def test_the_same_cause_shows_on_a_further_release(project, accept, left):
    project({"a.py": GONE})
    accept(".", "--vllm", "0.20.0")
    assert rows() == [ROW]
    assert left(".", "--vllm", "0.20.0,0.35.0") == [("vllm.utils has no get_ip.", ["0.35.0"])]


def test_a_release_with_accepted_findings_is_not_clean(command, project, accept):
    project({"a.py": GONE})
    accept(".", "--vllm", "0.20.0")
    check = ("check", ".", "--vllm", "0.11.0,0.20.0", "--baseline", "accepted.json")
    assert command(*check).out.startswith("vLLM 0.11.0  clean\nvLLM 0.20.0  1 in the baseline\n")
    assert "| 0.20.0 | 1 in the baseline |" in command(*check, "--format", "markdown").out
    assert command(*check, "--format", "json").json["clean"] == ["0.11.0"]
    for form in ("github", "sarif"):
        result = command(*check, "--format", form)
        assert (result.status, "The baseline holds 1 more finding." in result.out) == (0, True)


@pytest.mark.parametrize(
    ("accepted", "other"),
    [
        (LEVEL.format("CompilationConfig"), LEVEL.format("CacheConfig")),
        (GONE, "from vllm.config import get_ip\n"),
        (
            "from vllm_compat import locate\nlocate('vllm.utils:never')\n",
            "from vllm_compat import locate\nlocate('vllm.utils:nor_this')\n",
        ),
    ],
    ids=["attribute", "name", "patch"],
)
def test_a_namesake_is_another_cause(project, accept, left, accepted, other):
    project({"a.py": accepted})
    accept(".", "--vllm", "0.35.0")
    assert (len(rows()), left(".", "--vllm", "0.35.0")) == (1, [])
    project({"a.py": other})
    assert len(left(".", "--vllm", "0.35.0")) == 1


def test_a_finding_with_one_old_name_and_one_new_shows(project, accept, left):
    call = "from vllm.utils.math_utils import cdiv\ncdiv(1, 2, {})\n"
    project({"a.py": call.format("old=1")})
    accept(".", "--vllm", "0.35.0")
    project({"a.py": call.format("old=1, new=2")})
    assert left(".", "--vllm", "0.35.0") == [("cdiv() has no parameter old, new.", ["0.35.0"])]
    accept(".", "--vllm", "0.35.0")
    project({"a.py": call.format("new=2")})
    assert left(".", "--vllm", "0.35.0") == []


def test_an_unreadable_file_is_never_accepted_and_keeps_its_entries(project, accept, left):
    project({"a.py": GONE})
    accept(".", "--vllm", "0.20.0")
    project({"a.py": f"{GONE}def ("})
    assert (accept(".", "--vllm", "0.20.0").status, rows()) == (1, [ROW])
    [(message, _)] = left(".", "--vllm", "0.20.0")
    cause = message.removeprefix("This file wasn't checked: ").removesuffix(".")
    store_format_1({"code": "unreadable-file", "name": cause})
    assert len(left(".", "--vllm", "0.20.0")) == 1


def test_writing_replaces_only_the_releases_that_were_checked(project, accept):
    project({"a.py": GONE, "b.py": GONE})
    accept(".", "--vllm", "0.20.0,0.35.0")
    Path("b.py").unlink()
    accept(".", "--vllm", "0.35.0", "--since", "0.20.0")
    assert rows() == [ROW | {"releases": ["0.20.0", "0.35.0"]}]
    project({"a.py": ""})
    accept(".", "--vllm", "0.35.0")
    assert rows() == [ROW]


def test_what_is_accepted_does_not_depend_on_the_range(tmp_path, monkeypatch, accept, left):
    """Some findings are worded by their newest release, and some need two releases."""
    monkeypatch.chdir(tmp_path)
    names = ("layer_pages", "image_splice", "staged_output", "lora_hook", "speech_processor")
    for name in (*names, "own_block_table", "batch_factory", "staged_config"):
        shutil.copy(Path(__file__).parents[1] / f"cases/{name}.py", ".")
    chance = random.Random(0)
    releases = ["0.11.0", "0.15.0", "0.20.0", "0.27.1", "0.35.0"]
    accept(".", "--vllm", ",".join(releases))
    written = rows()
    assert {"changed-meaning", "call-mismatch"} <= {each["code"] for each in written}
    for size in (1, 1, 2):
        some = ",".join(chance.sample(releases, size))
        assert left(".", "--vllm", some) == []
        accept(".", "--vllm", some)
        assert rows() == written


def test_a_source_tree_is_known_by_its_closest_release(project, small_package_data, accept, left):
    tree = {f"tree/{name}": data for name, data in files_of({"a.py": "def f(x, y): ..."}).items()}
    project({**tree, "p.py": "from vllm.a import f\nf(1)"})
    accept("p.py", "--vllm-source", "tree")
    assert [each["releases"] for each in rows()] == [["source@1.0"]]
    assert left("p.py", "--vllm-source", "tree") == []


def test_format_1_accepts_as_many_as_it_did(command, project, left):
    project({"a.py": GONE})
    store_format_1({})
    assert left(".") == []
    assert "entries of format 1" in command("check", ".", "--baseline", "accepted.json").out
    project({"a.py": f"{GONE}from vllm.config import get_ip\n"})
    assert len(left(".", "--vllm", "0.20.0")) == 2


def test_format_1_accepts_a_silent_change_that_was_a_warning_then(project, left):
    project({"a.py": f"import vllm.utils\nvllm.utils.cdiv = None\n{GONE}"})
    warned = {"severity": "warning"}
    store_format_1(warned, warned | {"code": "dead-patch", "name": "cdiv"})
    assert left(".", "--vllm", "0.20.0") == [("vllm.utils has no get_ip.", ["0.20.0"])]


def test_format_1_becomes_exact_as_it_is_written_again(project, accept, left):
    settings = "[tool.vllm-compat]\nvllm = '>=0.20.0,<=0.20.1'"
    project({"a.py": GONE, "b.py": GONE, "pyproject.toml": settings})
    store_format_1({}, {"path": "b.py"})
    accept("a.py", "--vllm", "0.20.0")
    assert left(".") == []
    accept(".")
    exact = ROW | {"releases": ["0.20.0", "0.20.1"]}
    assert rows() == [exact, exact | {"path": "b.py"}]
