import pytest
import vllm.lora.utils
import vllm.plugins
from vllm.lora.layers import RowParallelLinearWithLoRA
from vllm.model_executor.layers.layernorm import RMSNorm

from support.layers import layer_context
from vllm_compat import register_lora_classes, register_ops, set_model_runner_policy
from vllm_compat._core.journal import undoing


def test_registrations_are_taken_back():
    before = set(vllm.lora.utils._all_lora_classes)
    for attempt in range(2):  # the second would conflict with anything left of the first
        with undoing():
            norm, lora = (
                type("Norm", (RMSNorm,), {}),
                type("Lora", (RowParallelLinearWithLoRA,), {}),
            )
            register_ops({"RMSNorm": norm})
            register_lora_classes(lora)
            set_model_runner_policy(architectures=[str(attempt)])
            assert lora in vllm.lora.utils._all_lora_classes
    assert set(vllm.lora.utils._all_lora_classes) == before
    with layer_context():
        assert type(RMSNorm(4)) is RMSNorm


TWO_ENGINES = """
import json, pytest, vllm.plugins
from vllm_compat import PatchSet

patches = PatchSet("mine")
patches.wrap("json:detect_encoding", reason="")(lambda original, b: "patched")

@pytest.mark.parametrize("attempt", range(2))
def test_plugins_are_in_force(restore_vllm, monkeypatch, attempt):
    monkeypatch.setattr(vllm.plugins, "load_plugins_by_group", lambda group: {"": patches.apply})
    assert json.detect_encoding(b"") != "patched"
    vllm.plugins.load_general_plugins()
    assert json.detect_encoding(b"") == "patched"
"""


def test_plugins_that_a_test_loaded_are_loaded_again(tmp_path):
    vllm.plugins.plugins_loaded = False
    (tmp_path / "test_two.py").write_text(TWO_ENGINES)
    assert pytest.main(["-q", str(tmp_path)]) == 0
