"""The probes of the layers' shims, on a vLLM that has changed what each looks for."""

import pytest
from vllm.lora import request
from vllm.model_executor import custom_op
from vllm.model_executor.layers import layernorm
from vllm.model_executor.layers.fused_moe import layer

from vllm_compat import UnsupportedError, import_first, moves
from vllm_compat._shims.registry import SHIMS


def rename_the_op_registry():
    del (custom_op if hasattr(custom_op, "op_registry_oot") else custom_op.CustomOp).op_registry_oot


def rename_the_tensors_of_a_request():
    request._TensorLoRARequest = type("Renamed", (request.LoRARequest,), {})


def hide_the_gates_activation():
    layernorm.RMSNormGated = type("Opaque", (), {"forward_native": lambda self, x, z: x})


def rename_the_moe_hooks():
    runner = "vllm.model_executor.layers.fused_moe.runner.moe_runner:MoERunner"
    if hasattr(import_first(runner, default=None), "_fused_output_is_reduced"):
        del import_first(runner)._fused_output_is_reduced
    else:
        del moves.FusedMoE.maybe_all_reduce_tensor_model_parallel


def rename_the_mappings_parameters():
    layer.fused_moe_make_expert_params_mapping = lambda names: []
    layer.FusedMoE = type("FusedMoE", (), {"make_expert_params_mapping": lambda names: []})


@pytest.mark.parametrize(
    ("shim", "change"),
    [
        ("ops", rename_the_op_registry),
        ("lora_loading", rename_the_tensors_of_a_request),
        ("rms_norm_gated", hide_the_gates_activation),
        ("moe", rename_the_moe_hooks),
        ("expert_mapping", rename_the_mappings_parameters),
    ],
)
def test_an_unknown_form_is_refused(shim, change):
    SHIMS[shim].detect()
    change()
    with pytest.raises(UnsupportedError, match="has none of the forms"):
        SHIMS[shim].detect()
