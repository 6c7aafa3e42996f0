"""Small plugins that break between two releases, or seem to. The answers are model-labelled."""

import json
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def each_of(name, key):
    rows = json.loads((HERE / name).read_text("utf-8"))
    return pytest.mark.parametrize("case", rows, ids=lambda row: row[key])


def errors_in(report):
    return [each for each in report["findings"] if each["severity"] == "error"]


@each_of("cases/cases.json", "file")
def test_it_is_caught_on_the_bad_release_only(command, case):
    check = ("check", HERE / "cases" / case.get("root", case["file"]), "--format", "json")
    assert errors_in(command(*check, "--vllm", case["good"]).json) == []
    report = command(*check, "--vllm", case["bad"], "--since", case["good"]).json
    assert all(finding["remedy"] for finding in report["findings"])
    lines = {case["line"], *case.get("alt_lines", [])}
    assert any(
        each["line"] in lines and case["symbol"] in each["message"]
        for each in report["findings"] + report["review"]
        if each["path"].endswith(case["file"])
    )


@each_of("clean/cases.json", "file")
def test_a_guard_that_real_projects_write_prevents_an_error(command, case):
    path = HERE / "clean" / case.get("root", case["file"])
    assert errors_in(command("check", path, "--vllm", case["good"], "--format", "json").json) == []


@each_of("projects.json", "name")
def test_a_project_is_read_right(command, case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in case["files"].items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, case.get("encodings", {}).get(name, "utf-8"))
    report = command("check", *case.get("arguments", ["."]), "--format", "json").json
    assert sorted({each["path"] for each in errors_in(report)}) == case["errors_in"]


def test_the_example_backend_is_clean(command, index):
    result = command("check", ROOT / "examples/torch_backend")
    assert result.status == 0
    assert result.out.splitlines()[0] == f"vLLM 0.11.0 to {index.releases[-1]}  clean"
