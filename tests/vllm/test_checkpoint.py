"""A tiny checkpoint from a real model's config, learnt from the model's own class."""

import json
from types import SimpleNamespace

import pytest
import torch
import transformers
from safetensors.torch import load_file
from vllm import ModelRegistry
from vllm.model_executor.layers.quantization import register_quantization_config
from vllm.model_executor.models.qwen3 import Qwen3ForCausalLM
from vllm.model_executor.models.utils import WeightsMapper

from support.engine import SETTINGS
from support.int8 import Int8Config
from support.releases import IS_THOROUGH
from vllm_compat import UsageError
from vllm_compat._tools.verify.checkpoint.config import tiny_config
from vllm_compat._tools.verify.checkpoint.surveying import surveyed
from vllm_compat._tools.verify.checkpoint.writing import (
    copy_remote_code,
    write_config,
    write_weights,
)


def checkpoint(folder, model_type, architecture, **changes):
    """transformers' default configs are those of models with billions of parameters."""
    real = transformers.AutoConfig.for_model(model_type).to_dict()
    path = folder / "real.json"
    path.write_text(json.dumps({**real, "architectures": [architecture], **changes}))
    write_config(tiny_config(path), folder)
    write_weights(surveyed(SimpleNamespace(model=str(folder), arguments=SETTINGS)), folder)
    return load_file(folder / "model.safetensors")


def checkpoint_for(plugin, folder):
    ModelRegistry.register_model(plugin.__name__, plugin)
    return checkpoint(folder, "qwen3", plugin.__name__)


MULTIPLIED = {
    "tie_word_embeddings": True,
    "embedding_multiplier": 12.0,
    "attention_multiplier": 1 / 128,
    "residual_multiplier": 0.22,
    "logits_scaling": 16.0,
}
REAL_MODELS = [("qwen2_moe", "Qwen2MoeForCausalLM", {})]
if IS_THOROUGH:
    REAL_MODELS += [("granite", "GraniteForCausalLM", MULTIPLIED), ("gpt2", "GPT2LMHeadModel", {})]


@pytest.mark.parametrize(("model_type", "architecture", "changes"), REAL_MODELS)
def test_transformers_loads_it_and_everything_counts(tmp_path, model_type, architecture, changes):
    checkpoint(tmp_path, model_type, architecture, **changes)
    model, problems = transformers.AutoModelForCausalLM.from_pretrained(
        tmp_path, output_loading_info=True
    )
    assert not any(problems.values())

    tokens = torch.arange(1, 65)[None]
    logits = model(tokens).logits[0]
    assert 1 < logits.std() < 3
    assert (logits.argmax(-1) == tokens[0]).sum() < 8, "it echoes its input"
    other_start = model(tokens.index_fill(1, torch.tensor(0), 99)).logits[0]
    assert (other_start - logits)[-1].abs().max() > 0.05
    logits.square().sum().backward()
    assert all(weight.std() > 0 and weight.grad.any() for weight in model.parameters())


def test_quantised_weights_are_as_large_as_plain_ones(tmp_path):
    register_quantization_config("plain_int8")(Int8Config)
    stored = {"quant_method": "plain_int8"}
    weights = checkpoint(tmp_path, "qwen3", "Qwen3ForCausalLM", quantization_config=stored)
    name = "model.layers.1.self_attn.k_proj.weight"
    assert weights[name].dtype == torch.int8
    plain = weights[name] * weights[f"{name}_scale"]
    assert plain.std() == pytest.approx(1.6 / plain.shape[1] ** 0.5, rel=0.1)


class Renamed(Qwen3ForCausalLM):
    hf_to_vllm_mapper = WeightsMapper(orig_to_new_prefix={"decoder.": "model."})

    def __init__(self, *, vllm_config, prefix=""):
        super().__init__(vllm_config=vllm_config, prefix=prefix)
        self.register_buffer("router_bias", torch.zeros(4))
        self.register_buffer("slopes", torch.arange(4.0))

    def load_weights(self, weights):
        for name, weight in weights:
            if name in ("router_bias", "slopes"):
                self.get_buffer(name).copy_(weight)
            else:
                super().load_weights(Renamed.hf_to_vllm_mapper.apply([(name, weight)]))


class Forgetful(Qwen3ForCausalLM):
    def load_weights(self, weights):
        return super().load_weights(each for each in weights if "1.self_attn.v_" not in each[0])


class Broken(Qwen3ForCausalLM):
    def load_weights(self, weights):
        for _ in weights:
            self.renamed_long_ago()


class Huge(Qwen3ForCausalLM):
    def __init__(self, *, vllm_config, prefix=""):
        super().__init__(vllm_config=vllm_config, prefix=prefix)
        self.table = torch.nn.Embedding(10**9, 256)


def test_a_plugins_mapper_and_buffers_are_followed(tmp_path):
    weights = checkpoint_for(Renamed, tmp_path)
    assert {name.split(".")[0] for name in weights} == {"decoder", "lm_head", "router_bias"}
    assert "decoder.layers.0.mlp.up_proj.weight" in weights


def test_remote_code_is_within_reach_only_on_request(tmp_path):
    path, folder = tmp_path / "config.json", tmp_path / "tiny"
    remote = {"architectures": ["A"], "auto_map": {"AutoConfig": "own.Config"}}
    path.write_text(json.dumps({**remote, "num_hidden_layers": 32, "hidden_size": 4096}))
    (tmp_path / "own.py").write_text("")
    write_config(tiny_config(path), folder)
    assert "auto_map" not in json.loads((folder / "config.json").read_text())
    assert not (folder / "own.py").exists()

    copy_remote_code(path, folder)
    assert json.loads((folder / "config.json").read_text()) == tiny_config(path)
    assert (folder / "own.py").exists()


if IS_THOROUGH:

    def test_a_parameter_that_is_only_partly_filled_is_named(tmp_path):
        with pytest.raises(
            UsageError, match=r"model.layers.1.self_attn.qkv_proj.weight\..*a folder"
        ):
            checkpoint_for(Forgetful, tmp_path)

    def test_a_fault_in_load_weights_is_raised_as_it_is(tmp_path):
        with pytest.raises(AttributeError, match="renamed_long_ago"):
            checkpoint_for(Broken, tmp_path)

    def test_a_size_that_stays_large_is_refused_before_it_takes_memory(tmp_path):
        with pytest.raises(UsageError, match=r"shape \(1000000000, 256\)"):
            checkpoint_for(Huge, tmp_path)
