"""The planted faults run only in a slow environment, so an edit of the example is held here."""

import pytest
from planted_faults import EXAMPLE, FAULTS


@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_a_fault_has_one_place_in_the_example(fault):
    source = (EXAMPLE / fault.file).read_text("utf-8")
    assert source.count(fault.right) == 1
    compile(source.replace(fault.right, fault.wrong), fault.file, "exec")
