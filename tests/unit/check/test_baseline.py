"""A baseline hides the findings that were accepted, and no other."""

import json
from pathlib import Path

import pytest

GONE = "from vllm.utils import get_ip\n"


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
        ('{"format": 2}', "Upgrade vllm-compat"),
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
