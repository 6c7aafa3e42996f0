"""What the index learns from made-up releases, as the commands show it."""

from pathlib import Path

import pytest

SCENARIOS = sorted(Path(__file__).with_name("queries").glob("*.py"))


@pytest.mark.parametrize("path", SCENARIOS, ids=lambda path: path.stem)
def test_the_answers_are_the_stored_ones(enter_scenario, transcript, assert_stored, path):
    assert_stored(transcript(enter_scenario(path).commands), path.with_suffix(".txt"))
