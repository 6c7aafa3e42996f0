"""The planted faults run only in a slow environment, so an edit of the example is held here."""

import runpy
from pathlib import Path

import pytest
from planted_faults import EXAMPLE, FAULTS, Fault

PLANTED = Path(__file__).parents[1] / "planted"
IN_THE_EXAMPLE = ("test_lora_faults.py", "test_sampling.py", "test_windows.py")


def faults_in(file):
    values = runpy.run_path(str(PLANTED / file)).values()
    flat = [each for value in values for each in (value if isinstance(value, list) else [value])]
    return [each for each in flat if isinstance(each, Fault)]


@pytest.mark.parametrize(
    "fault", [*FAULTS, *(each for file in IN_THE_EXAMPLE for each in faults_in(file))], ids=str
)
def test_a_fault_has_one_place_in_the_example(fault):
    source = (EXAMPLE / fault.file).read_text("utf-8")
    assert source.count(fault.right) == 1
    compile(source.replace(fault.right, fault.wrong), fault.file, "exec")
