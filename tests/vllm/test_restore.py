import vllm.lora.utils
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
