"""Each scenario in the folders beside this file gives the report that is stored with it."""

from pathlib import Path

import pytest

FIXTURES = sorted(Path(__file__).parent.glob("*/*.py"))


def described(finding):
    source = Path(finding["path"]).read_text("utf-8").splitlines()[finding["line"] - 1]
    lines = [
        f"{finding['path']}:{finding['line']}: {source.strip()}",
        f"  {finding['severity']}[{finding['code']}] on {', '.join(finding['releases'])}: "
        + finding["message"],
    ]
    for title, key in (("note", "doubt"), ("vLLM", "upstream"), ("fix", "remedy")):
        if finding[key]:
            lines.append(f"  {title}: {finding[key]}")
    return "\n".join(lines)


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_the_report_is_the_stored_one(command, enter_scenario, assert_stored, path):
    parts = []
    for arguments in enter_scenario(path).commands or [["check", "."]]:
        result = command(*arguments, "--format", "json")
        assert result.status in (0, 1), result.err
        parts.append(f"$ vllm-compat {' '.join(arguments)}  (status {result.status})")
        parts += map(described, result.json["findings"])
    assert_stored("\n\n".join(parts) + "\n", path.with_suffix(".txt"))


def test_each_stored_report_has_its_fixture():
    reports = Path(__file__).parent.glob("*/*.txt")
    assert sorted(each.with_suffix(".py") for each in reports) == FIXTURES
