"""What each program in tests/fixes becomes. tests/vllm/test_fixes.py runs them on real releases."""

import shutil
from pathlib import Path

import pytest
from fix_cases import CASES

from tox_matrix import pinned_releases

PINNED = pinned_releases()
EACH_CASE = pytest.mark.parametrize("case", CASES, ids=str)


@EACH_CASE
def test_it_becomes_the_stored_file_and_then_stays(command, assert_stored, tmp_path, case):
    path = Path(shutil.copy(case.path, tmp_path / "plugin.py"))
    report = command("check", path, *case.arguments, "--fix", "--format", "json").json
    assert report["fixed"]["skipped"] == []
    if case.path.name.startswith("unchanged"):
        assert path.read_bytes() == case.path.read_bytes()
        assert not any(each["fixable"] for each in report["findings"])
        return
    assert path.read_bytes() != case.path.read_bytes()
    assert_stored(path.read_text("utf-8"), case.fixed)
    assert report["findings"] == []
    again = command("check", path, *case.arguments, "--fix", "--format", "json").json
    assert again["fixed"]["files"] == []


@EACH_CASE
def test_it_has_findings_just_where_it_breaks(command, case):
    report = command("check", case.path, "--vllm", ">=0.11", "--format", "json").json
    flagged = {*report["releases"]} - {*report["clean"]}
    broken = {*filter(case.breaks_on, report["releases"])}
    assert broken <= flagged
    # These two warn of a list in the place of an array, which fails only inside an engine.
    assert flagged - broken <= {"0.11.1", "0.11.2"}


@pytest.mark.parametrize("case", [e for e in CASES if "--unsafe-fixes" in e.arguments], ids=str)
def test_an_unsafe_fix_needs_its_flag(command, case):
    assert command("check", case.path, *case.arguments[:2], "--diff").out == ""


def test_each_kind_has_a_case_that_stays_and_one_that_crosses_a_change():
    for kind in {case.path.parent for case in CASES}:
        cases = [case for case in CASES if case.path.parent == kind]
        assert any(case.path.name.startswith("unchanged") for case in cases), kind
        sides = [{*map(c.breaks_on, filter(c.is_for, PINNED))} for c in cases if c.fixed.exists()]
        assert {True, False} in sides or kind.name in ("adapters", "prune"), kind
