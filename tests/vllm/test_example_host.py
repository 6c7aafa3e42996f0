"""The example backend as the host of other plugins, whose code must be what runs."""

import os

import pytest
import safetensors.torch
import transformers
from vllm.model_executor.custom_op import CustomOp
from vllm.model_executor.layers.activation import SiluAndMul
from vllm.model_executor.layers.quantization import register_quantization_config

from support import models as tiny
from support.engine import Events, generate, make_config, record, start, tokens
from support.int8 import Int8Config, quantised
from support.releases import IS_THOROUGH
from torch_backend.activations import ACTIVATIONS
from torch_backend.moe import AllGatherMoE


@pytest.mark.parametrize("is_stored", [False, True], ids=["online", "from a checkpoint"])
def test_a_plugins_quantisation_runs(models, tmp_path, is_stored):
    os.environ["TORCH_BACKEND_DEVICE"] = "plain"
    register_quantization_config("plain_int8")(Int8Config)
    model = transformers.AutoModelForCausalLM.from_pretrained(models.path("qwen3")).eval()
    weights = model.state_dict()
    for name in [name for name in weights if name.endswith("_proj.weight")]:
        integers, scale = quantised(weights[name])
        weights[name].copy_(integers * scale)  # for transformers
        weights.update({name: integers, f"{name}_scale": scale})
    expected = [tiny._greedy(model, prompt) for prompt in tiny.prompts()]
    assert expected != models.expected("qwen3")

    if is_stored:
        model.config.quantization_config = {"quant_method": "plain_int8"}
        model.config.save_pretrained(tmp_path)
        safetensors.torch.save_file(weights, tmp_path / "model.safetensors")
        llm = start(str(tmp_path))
    else:
        llm = start(models.path("qwen3"), quantization="plain_int8")
    assert tokens(generate(llm)) == expected


@pytest.mark.parametrize("is_stored", [False, True], ids=["online", "from a checkpoint"])
def test_vllms_own_quantisation_is_refused(models, is_stored):
    stored = {"quantization_config": {"quant_method": "fp8", "activation_scheme": "dynamic"}}
    settings = {"hf_overrides": stored} if is_stored else {"quantization": "fp8"}
    with pytest.raises(ValueError, match="doesn't support fp8 quantisation, which needs vLLM's"):
        make_config(models.path("qwen3"), **settings)


class TheirSiluAndMul(SiluAndMul):
    def forward_oot(self, x):
        record("op")
        return self.forward_native(x)


class TheirMoE(AllGatherMoE):
    def combine(self, share, settings):
        record("experts")
        return super().combine(share, settings)


def test_a_plugins_ops_come_before_the_backends(models, tmp_path):
    events = Events(tmp_path)
    CustomOp.register_oot(TheirSiluAndMul, name="SiluAndMul")
    CustomOp.register_oot(TheirMoE, name="UnquantizedFusedMoEMethod")

    assert tokens(generate(start(models.path("qwen2_moe")))) == models.expected("qwen2_moe")
    assert events.of("op") and events.of("experts")


if IS_THOROUGH:

    def test_a_plugins_patch_of_an_op_runs_on_the_host(models, tmp_path):
        os.environ["TORCH_BACKEND_DEVICE"] = "plain"
        events = Events(tmp_path)

        def patched(op, x):
            record("op")
            return ACTIVATIONS["silu"](x)

        SiluAndMul.forward_native = patched
        assert tokens(generate(start(models.path("qwen3")))) == models.expected("qwen3")
        assert events.of("op")
