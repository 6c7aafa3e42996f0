"""Small plugins that break between two releases. The answers are model-labelled."""

import json
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
CASES = json.loads((HERE / "cases/cases.json").read_text("utf-8"))
CLEAN = json.loads((HERE / "cases/clean/cases.json").read_text("utf-8"))


def errors_in(report):
    return [each for each in report["findings"] if each["severity"] == "error"]


def alone(path, folder):
    """A copy, since in place the checker reads this whole repository as the case's project."""
    copy = shutil.copytree if path.is_dir() else shutil.copy
    return copy(path, folder / path.name)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_it_is_caught_on_the_bad_release_only(command, case, tmp_path):
    path = alone(HERE / "cases" / case.get("root", case["file"]), tmp_path)
    check = ("check", path, "--format", "json")
    assert errors_in(command(*check, "--vllm", case["good"]).json) == []
    report = command(*check, "--vllm", case["bad"], "--since", case["good"]).json
    assert all(finding["remedy"] for finding in report["findings"])
    lines = {case["line"], *case.get("alt_lines", [])}
    assert any(
        each["line"] in lines and case["symbol"] in each["message"]
        for each in report["findings"] + report["review"]
        if each["path"].endswith(case["file"])
    )


@pytest.mark.parametrize("case", CLEAN, ids=lambda case: case["file"])
def test_a_plugin_that_works_gets_no_error(command, case, tmp_path):
    path = alone(HERE / "cases/clean" / case["file"], tmp_path)
    assert errors_in(command("check", path, "--vllm", case["good"], "--format", "json").json) == []


def test_the_example_backend_is_clean(command, index):
    result = command("check", ROOT / "examples/torch_backend")
    assert result.status == 0
    assert result.out.splitlines()[0] == f"vLLM 0.11.0 to {index.releases[-1]}  clean"
