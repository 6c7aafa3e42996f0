"""A tiny model that vLLM has prepared for LoRA, and adapters for it."""

import contextlib
import types

import torch
from vllm.model_executor.model_loader import get_model
from vllm.v1.worker.lora_model_runner_mixin import LoRAModelRunnerMixin

from torch_backend.platform import TorchPlatform

from .engine import make_config
from .kinds import model_folder, refuse_nothing
from .layers import layer_context

SIZES = {"self_attn.q_proj": (64, 64), "self_attn.o_proj": (64, 64), "mlp.down_proj": (96, 64)}


@contextlib.contextmanager
def lora_manager(*, with_head=False, **settings):
    refuse_nothing()
    punica = "vllm.lora.punica_wrapper.punica_cpu.PunicaWrapperCPU"
    TorchPlatform.get_punica_wrapper = classmethod(lambda cls: punica)
    settings.update(enable_lora=True, max_lora_rank=8, load_format="dummy")
    config = make_config(model_folder(), **settings)
    runner = types.SimpleNamespace()
    with layer_context(config):
        model = get_model(vllm_config=config)
        if with_head:  # which not every release's model offers to LoRA
            model.embedding_modules = {"lm_head": "output_embeddings"}
            if hasattr(config.lora_config, "enable_embedding_modules"):
                config.lora_config.enable_embedding_modules = True
        LoRAModelRunnerMixin.load_lora_model(runner, model, config, torch.device("cpu"))
        yield runner.lora_manager


def weights(prefix="model"):
    tensors = {}
    for module, (inputs, outputs) in SIZES.items():
        name = f"base_model.model.{prefix}.layers.1.{module}"
        tensors[f"{name}.lora_A.weight"] = torch.rand(4, inputs)
        tensors[f"{name}.lora_B.weight"] = torch.rand(outputs, 4)
    return tensors
