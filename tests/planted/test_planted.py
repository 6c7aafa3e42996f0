"""`verify` catches each planted fault, on the installed release."""

import pytest
from planted_faults import FAULTS


@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_its_scenario_catches_it(tmp_path, fault):
    status, results = fault.verified(tmp_path)
    caught = results.pop(fault.scenario)
    print(caught["message"])
    assert (status, caught["status"]) == (1, "failed")
    assert fault.told in caught["message"]
    assert [each["status"] for each in results.values()] in ([], ["passed"]), "it isn't subtle"
