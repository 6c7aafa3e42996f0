"""Faults in the example's LoRA, which no other scenario turns on."""

import pytest
from planted_faults import Fault

FAULTS = [
    Fault(
        "the backend's LoRA layers aren't registered",
        "lora",
        "worker.py",
        "register_lora_classes(*LORA_LAYERS)",
        "register_lora_classes()",
        told="none of the backend's LORA_LAYERS",
    ),
    Fault(
        "a token without an adapter gets the one in the last slot",
        "lora",
        "lora.py",
        "slots[slots >= 0].unique()",
        "slots.unique()",
        told="with no adapter",
    ),
]


@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_the_lora_scenario_catches_it(tmp_path, fault):
    status, results = fault.verified(tmp_path)
    assert (status, results["basic"]["status"], results["lora"]["status"]) == (
        1,
        "passed",
        "failed",
    )
    assert fault.told in results["lora"]["message"]
