import json

import pytest


def report(release, **statuses):
    """Format 1, as `verify --report` stores it."""
    scenarios = [
        {"name": name, "status": status, "message": "<b>`a`</b> | [x](y)\n\x1b[31m"}
        for name, status in statuses.items()
    ]
    is_passed = "failed" not in statuses.values()
    return json.dumps({"format": 1, "vllm": release, "passed": is_passed, "scenarios": scenarios})


@pytest.fixture(autouse=True)
def reports(project):
    project(
        {
            "r/a.json": report("0.20.0", basic="passed", moe="refused"),
            "r/deep/b.json": report("0.9.0", basic="passed", moe="refused", spawn="failed"),
        }
    )


def test_releases_are_in_order_and_a_shared_reason_is_told_once(command):
    result = command("matrix", "--summary", "r")
    assert result.status == 1
    assert result.out.splitlines()[:4] == [
        "       0.9.0    0.20.0",
        "basic  passed   passed",
        "moe    refused  refused",
        "spawn  failed   -",
    ]
    assert "moe, refused on 0.9.0, 0.20.0: <b>" in result.out
    assert "\x1b" not in result.out
    assert command("matrix", "--summary", "r/a.json").status == 0


def test_in_markdown_a_backends_words_stay_text(command):
    lines = command("matrix", "--summary", "r", "--format", "markdown").out.splitlines()
    assert lines[0] == "| Scenario | 0.9.0 | 0.20.0 |"
    assert lines[4] == "| spawn | **failed** | - |"
    assert lines[-1] == r"- spawn, failed on 0.9.0: `` <b>`a`</b> | [x](y)\n\x1b[31m ``"


def test_a_run_that_didnt_finish_is_no_pass(command, project):
    project({"0.35.0.json": ""})
    result = command("matrix", "--summary", "r/a.json", "0.35.0.json", "--format", "json")
    assert result.status == 1
    assert [each["passed"] for each in result.json["releases"]] == [True, False]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("[]", "is not a report"), ("{", "is not a report"), ('{"format": 2}', "Upgrade vllm-compat")],
)
def test_another_file_is_named(command, project, content, cause):
    project({"r/c.json": content})
    result = command("matrix", "--summary", "r")
    assert (result.status, cause in result.err, "c.json" in result.err) == (2, True, True)
