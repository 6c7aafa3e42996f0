"""The programs in tests/fixes, before and after `check --fix`, on the installed release."""

import contextlib
import runpy

import pytest
from fix_cases import CASES

from support.releases import RELEASE


def run(path, models, monkeypatch):
    monkeypatch.setenv("VLLM_ENABLE_V1_MULTIPROCESSING", "0")
    runpy.run_path(str(path), {"models": models})


# What is pruned has branches that give other values outside its range.
ASSERTING = [each for each in CASES if "--prune" not in each.arguments or each.is_for(RELEASE)]


@pytest.mark.parametrize("case", ASSERTING, ids=str)
def test_it_fails_just_where_the_checker_says(models, monkeypatch, case):
    with pytest.raises(Exception) if case.breaks_on(RELEASE) else contextlib.nullcontext():
        run(case.path, models, monkeypatch)


@pytest.mark.parametrize(
    "case", [each for each in CASES if each.fixed.exists() and each.is_for(RELEASE)], ids=str
)
def test_the_fixed_program_gets_its_value(models, monkeypatch, case):
    run(case.fixed, models, monkeypatch)
