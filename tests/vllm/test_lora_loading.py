"""`load_lora_adapter`, beside vLLM's own worker manager."""

import contextlib
import json
import types

import pytest
import safetensors.torch
import torch
from vllm.lora.request import LoRARequest
from vllm.lora.worker_manager import WorkerLoRAManager
from vllm.model_executor.model_loader import get_model
from vllm.model_executor.models.utils import WeightsMapper
from vllm.v1.worker.lora_model_runner_mixin import LoRAModelRunnerMixin

from support.comparison import compares
from support.engine import make_config
from support.kinds import model_folder, refuse_nothing
from support.layers import layer_context
from support.releases import release_in
from torch_backend.platform import TorchPlatform
from vllm_compat import UnsupportedError, UsageError, load_lora_adapter
from vllm_compat._shims.features import Feature

SETTINGS = {"r": 4, "lora_alpha": 12, "target_modules": ["down_proj", "o_proj", "q_proj"]}
SIZES = {"self_attn.q_proj": (64, 64), "self_attn.o_proj": (64, 64), "mlp.down_proj": (96, 64)}
IN_MEMORY = LoRARequest("adapter", 7, "/no/such/folder")


@contextlib.contextmanager
def lora_manager():
    refuse_nothing()
    punica = "vllm.lora.punica_wrapper.punica_cpu.PunicaWrapperCPU"
    TorchPlatform.get_punica_wrapper = classmethod(lambda cls: punica)
    config = make_config(model_folder(), enable_lora=True, max_lora_rank=8, load_format="dummy")
    runner = types.SimpleNamespace()
    with layer_context(config):
        model = get_model(vllm_config=config)
        LoRAModelRunnerMixin.load_lora_model(runner, model, config, torch.device("cpu"))
        yield runner.lora_manager


def weights(prefix="model"):
    tensors = {}
    for module, (inputs, outputs) in SIZES.items():
        name = f"base_model.model.{prefix}.layers.1.{module}"
        tensors[f"{name}.lora_A.weight"] = torch.rand(4, inputs)
        tensors[f"{name}.lora_B.weight"] = torch.rand(outputs, 4)
    return tensors


def saved(folder, tensors, settings=SETTINGS):
    (folder / "adapter_config.json").write_text(json.dumps(settings))
    safetensors.torch.save_file(tensors, folder / "adapter_model.safetensors")
    return LoRARequest("adapter", 7, str(folder))


def from_memory(manager, tensors, settings=SETTINGS):
    return load_lora_adapter(
        manager=manager, lora_request=IN_MEMORY, tensors=tensors, peft_config=settings
    )


def contents(adapter):
    modules = {
        name: (each.rank, each.scaling, each.lora_a.tolist(), each.lora_b.tolist())
        for name, each in adapter.loras.items()
    }
    return type(adapter), adapter.id, adapter.rank, modules


@compares("lora_loading", Feature.LORA)
def test_tensors_and_files_give_what_vllms_manager_loads(tmp_path):
    with lora_manager() as manager:
        state = dict(vars(manager))
        manager._adapter_manager.model.hf_to_vllm_mapper = WeightsMapper(
            orig_to_new_prefix={"trainer.": "model."}
        )
        tensors = weights("trainer")
        request = saved(tmp_path, tensors)
        theirs = contents(manager._load_adapter(request))
        assert set(theirs[-1]) == {f"model.layers.1.{module}" for module in SIZES}
        assert contents(load_lora_adapter(manager=manager, lora_request=request)) == theirs

        training = {name: torch.nn.Parameter(each.clone()) for name, each in tensors.items()}
        as_peft_has_it = {**SETTINGS, "target_modules": set(SETTINGS["target_modules"])}
        adapter = from_memory(manager, training, as_peft_has_it)
        assert contents(adapter) == theirs
        assert vars(manager) == state

        manager._adapter_manager.add_adapter(adapter)  # which scales the B matrices in place
        manager._adapter_manager.activate_adapter(7)
        assert all(torch.equal(training[name], tensors[name]) for name in tensors)
        layer = manager._adapter_manager.modules["model.layers.1.mlp.down_proj"]
        down = tensors["base_model.model.trainer.layers.1.mlp.down_proj.lora_B.weight"]
        assert torch.equal(layer.lora_b_stacked[0][0, 0, :, :4], 3 * down)


@compares("lora_loading", Feature.LORA_PATTERNS)
@pytest.mark.parametrize("is_in_memory", [False, True])
def test_an_alpha_for_one_module(tmp_path, is_in_memory):
    tensors, settings = weights(), {**SETTINGS, "alpha_pattern": {"o_proj": 20}}
    request = saved(tmp_path, tensors, settings)
    with lora_manager() as manager:
        if is_in_memory:
            adapter = from_memory(manager, tensors, settings)
        else:
            adapter = load_lora_adapter(manager=manager, lora_request=request)
        assert contents(adapter) == contents(manager._load_adapter(request))
        assert adapter.loras["model.layers.1.self_attn.o_proj"].scaling == 5


@compares("lora_loading", Feature.LORA_EXTRA_VOCABULARY)
def test_extra_vocabulary(tmp_path):
    name = "base_model.model.model.embed_tokens.lora_embedding"
    request = saved(tmp_path, {f"{name}_A": torch.rand(4, 256), f"{name}_B": torch.rand(64, 4)})
    added = {"input_embeddings": torch.rand(2, 64)}
    safetensors.torch.save_file(added, tmp_path / "new_embeddings.safetensors")
    with lora_manager() as manager:
        manager._adapter_manager.supported_lora_modules.append("embed_tokens")
        manager.embedding_modules = {"embed_tokens": "input_embeddings"}
        adapter = load_lora_adapter(manager=manager, lora_request=request)
        assert adapter.extra_vocab_size == manager._load_adapter(request).extra_vocab_size == 2


def test_an_adapter_for_changed_base_weights_is_refused(tmp_path):
    refusal = UnsupportedError if release_in("<0.32") else ValueError
    tensors = weights()
    with lora_manager() as manager:
        for init in ("pissa_niter_4", "OLoRA", "loftq"):
            settings = {**SETTINGS, "init_lora_weights": init}
            with pytest.raises(refusal, match=f"init_lora_weights='{init}'"):
                from_memory(manager, tensors, settings)
            with pytest.raises(refusal, match=f"init_lora_weights='{init}'"):
                load_lora_adapter(manager=manager, lora_request=saved(tmp_path, tensors, settings))
        plain = contents(from_memory(manager, tensors))
        for init in (True, False, "Gaussian"):
            settings = {**SETTINGS, "init_lora_weights": init}
            assert contents(from_memory(manager, tensors, settings)) == plain


def test_bad_input_is_named():
    with lora_manager() as manager:
        with pytest.raises(ValueError, match="greater than max_lora_rank"):
            from_memory(manager, weights(), {**SETTINGS, "r": 16})
        with pytest.raises(ValueError, match="unknown_proj"):
            from_memory(manager, {"base_model.model.unknown_proj.lora_A.weight": torch.rand(4, 4)})
        with pytest.raises(UsageError, match="is a list, not a tensor"):
            from_memory(manager, dict.fromkeys(weights(), [0.0]))  # noqa: RUF024
        with pytest.raises(UsageError, match="needs tensors"):
            from_memory(manager, weights(), None)
        with pytest.raises(UsageError, match="not LRUCacheLoRAModelManager"):
            from_memory(manager._adapter_manager, weights())
        with pytest.raises(Exception, match="No adapter found for /no/such/folder"):
            load_lora_adapter(manager=manager, lora_request=IN_MEMORY)
        WorkerLoRAManager._load_adapter = lambda self, request: from_memory(self, weights())
        with pytest.raises(UsageError, match="can't call it back"):
            manager.add_adapter(IN_MEMORY)
