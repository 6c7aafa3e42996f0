"""The reviewed neutral defaults against the shipped table."""

import json
from fnmatch import fnmatchcase

import pytest

from bridges.neutral_defaults import NEUTRAL_DEFAULTS
from vllm_compat._bridges import drift


@pytest.fixture(scope="module")
def neutral():
    """For each release and parameter, the functions and classes that have a neutral row there."""
    found = {}
    for line in drift.TABLE.read_text("utf-8").splitlines()[1:]:
        addresses, _, text = line.partition("\t")
        owners = {each.partition(":")[2].removesuffix("()") for each in addresses.split()}
        owners |= {each.removesuffix(".__init__") for each in owners}
        for name, rows in json.loads(text).items():
            for row in (drift.Row(*each) for each in rows):
                if row.verdict == drift.Verdict.NEUTRAL:
                    for release in (row.since, row.until):
                        found.setdefault((release, name), set()).update(owners)
    return found


@pytest.mark.parametrize("row", NEUTRAL_DEFAULTS, ids=lambda row: f"{row.release}-{row.of}")
def test_each_reviewed_name_is_neutral_in_the_table(row, neutral):
    for name in row.names:
        owners = neutral.get((row.release, name), ())
        assert any(fnmatchcase(owner, row.of) for owner in owners), name
