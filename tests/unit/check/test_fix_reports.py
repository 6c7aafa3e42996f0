"""Each scenario in `edits/` has its edits stored beside it, with what is left after them."""

from pathlib import Path

import pytest

FIXTURES = sorted((Path(__file__).parent.parent / "edits").glob("*.py"))


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_the_edits_are_the_stored_ones(command, enter_scenario, assert_stored, path):
    [arguments] = enter_scenario(path).commands
    report = command(*arguments, "--format", "json").json
    assert report["fixed"]["skipped"] == []
    lines = [line for line in report["fixed"]["diff"].splitlines() if line[0] in "+-"]
    lines += [f"Left: {each['message']}\n  {each['remedy']}" for each in report["findings"]]
    assert_stored("\n".join([*lines, *report["fixed"]["notes"], ""]), path.with_suffix(".txt"))
    assert command(*arguments, "--format", "json").json["fixed"]["files"] == []
