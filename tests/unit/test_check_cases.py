"""Small plugins that break between two releases. The answers are model-labelled."""

import json
from pathlib import Path

import pytest

CASES = Path(__file__).with_name("cases")
ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "case", json.loads((CASES / "cases.json").read_text()), ids=lambda case: case["file"]
)
def test_it_is_caught_on_the_bad_release_only(command, case):
    releases = f"{case['good']},{case['bad']}"
    result = command("check", CASES / case["file"], "--vllm", releases, "--format", "json")
    findings = result.json["findings"]
    assert all(finding["releases"] == [case["bad"]] for finding in findings)
    assert all(finding["remedy"] for finding in findings)
    lines = {case["line"], *case.get("alt_lines", [])}
    assert any(each["line"] in lines and case["symbol"] in each["message"] for each in findings)


def test_the_example_backend_is_clean(command, index):
    result = command("check", ROOT / "examples/torch_backend")
    assert result.status == 0
    assert result.out.splitlines()[0] == f"vLLM 0.11.0 to {index.releases[-1]}  clean"
