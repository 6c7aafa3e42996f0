"""Each scenario in `edits/` has its edits stored beside it, with what is left after them."""

from pathlib import Path

import pytest

from vllm_compat._tools.check.run import fixing

FIXTURES = sorted((Path(__file__).parent.parent / "edits").glob("*.py"))


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_the_edits_are_the_stored_ones(command, enter_scenario, assert_stored, monkeypatch, path):
    monkeypatch.setattr(fixing, "own_requirement", lambda: "vllm-compat==1")
    [arguments] = enter_scenario(path).commands
    unfixed = [each for each in arguments if each not in ("--fix", "--unsafe-fixes", "--prune")]
    due = [e for e in command(*unfixed, "--format", "json").json["findings"] if e["fixable"]]
    report = command(*arguments, "--format", "json").json
    if "--prune" not in arguments:
        assert report["fixed"]["notes"][0].startswith(f"Fixed {len(due)} finding")
    assert report["fixed"]["skipped"] == []
    lines = [line for line in report["fixed"]["diff"].splitlines() if line[0] in "+-"]
    lines += [f"Left: {each['message']}\n  {each['remedy']}" for each in report["findings"]]
    assert_stored("\n".join([*lines, *report["fixed"]["notes"], ""]), path.with_suffix(".txt"))
    assert command(*arguments, "--format", "json").json["fixed"]["files"] == []
