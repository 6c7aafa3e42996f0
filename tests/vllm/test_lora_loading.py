"""`load_lora_adapter`, beside vLLM's own worker manager."""

import contextlib
import json
import types

import pytest
import safetensors.torch
import torch
from vllm.lora.request import LoRARequest
from vllm.lora.worker_manager import WorkerLoRAManager
from vllm.model_executor.models.utils import WeightsMapper
from vllm.v1.core.kv_cache_utils import generate_block_hash_extra_keys

from support.comparison import compares
from support.docs import run_examples
from support.first_use import first_use
from support.lora import SIZES, lora_manager, weights
from support.releases import release_in
from support.unknown import FIELD, newer_class, refuses_unknown
from vllm_compat import UnsupportedError, UsageError, load_lora_adapter

SETTINGS = {"r": 4, "lora_alpha": 12, "target_modules": ["down_proj", "o_proj", "q_proj"]}
IN_MEMORY = LoRARequest("adapter", 7, "/no/such/folder")


def saved(folder, tensors, settings=SETTINGS):
    (folder / "adapter_config.json").write_text(json.dumps(settings))
    safetensors.torch.save_file(tensors, folder / "adapter_model.safetensors")
    return LoRARequest("adapter", 7, str(folder))


def from_memory(manager, tensors, settings=SETTINGS, request=IN_MEMORY, **more):
    return load_lora_adapter(
        manager=manager, lora_request=request, tensors=tensors, peft_config=settings, **more
    )


def contents(adapter):
    modules = {
        name: (each.rank, each.scaling, each.lora_a.tolist(), each.lora_b.tolist())
        for name, each in adapter.loras.items()
    }
    return type(adapter), adapter.id, adapter.rank, modules


@compares("lora_loading", "LoRA")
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


@compares("lora_loading", "a rank or alpha for each module", refused="<0.32")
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


@compares("lora_loading", "an adapter's extra vocabulary", refused=">=0.12")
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


def test_new_weights_under_the_caches_key_are_refused():
    old, new = weights(), weights()
    with lora_manager() as manager:
        manager._adapter_manager.add_adapter(from_memory(manager, old))
        from_memory(manager, {name: each.clone() for name, each in reversed(old.items())})
        manager.remove_adapter(7)  # its blocks stay in the cache
        for tensors, settings in ((new, SETTINGS), (old, {**SETTINGS, "lora_alpha": 13})):
            with pytest.raises(UsageError, match="prefix cache would serve"):
                from_memory(manager, tensors, settings)
        from_memory(manager, new, resets_cache=True)
        from_memory(manager, new)
        with pytest.raises(UsageError, match="prefix cache would serve"):
            from_memory(manager, old)


def block_keys(lora_request):
    arguments = {"mm_features": [], "cache_salt": None, "prompt_embeds": None}
    request = types.SimpleNamespace(lora_request=lora_request, **arguments)
    return generate_block_hash_extra_keys(request, 0, 16, 0)[0]


@pytest.mark.parametrize(
    "other",
    [("adapter", 8, "/no/such/folder"), ("other", 7, "/no/such/folder"), ("adapter", 7, "/other")],
)
def test_new_weights_are_refused_just_where_vllm_hashes_blocks_alike(other):
    other = LoRARequest(*other)
    is_alike = block_keys(other) == block_keys(IN_MEMORY)
    with lora_manager() as manager:
        from_memory(manager, weights())
        with pytest.raises(UsageError) if is_alike else contextlib.nullcontext():
            from_memory(manager, weights(), request=other)


def test_rewritten_files_and_an_adapter_that_vllm_loaded_count_too(tmp_path):
    with lora_manager() as manager:
        request = saved(tmp_path, weights())
        manager.add_adapter(request)
        with pytest.raises(UsageError, match="prefix cache would serve"):
            from_memory(manager, weights(), request=request)
        load_lora_adapter(manager=manager, lora_request=request)
        with pytest.raises(UsageError, match="prefix cache would serve"):
            load_lora_adapter(manager=manager, lora_request=saved(tmp_path, weights()))


def test_without_a_prefix_cache_weights_may_be_replaced():
    with lora_manager(enable_prefix_caching=False) as manager:
        first, second = (contents(from_memory(manager, weights())) for _ in range(2))
        assert first != second


def test_the_manuals_manager_loads_what_the_trainer_sent():
    manual, tensors = run_examples("docs/shims/layers.md"), weights()
    manual.received[7] = tensors, SETTINGS
    with lora_manager() as manager:
        manager.__class__ = manual.TrainerLoRAManager
        manager.add_adapter(IN_MEMORY)
        layer = manager._adapter_manager.modules["model.layers.1.mlp.down_proj"]
        down = tensors["base_model.model.model.layers.1.mlp.down_proj.lora_B.weight"]
        assert torch.equal(layer.lora_b_stacked[0][0, 0, :, :4], 3 * down)


@refuses_unknown("lora_loading", "LoRARequest")
def test_an_unknown_field_of_the_request_is_refused():
    request = newer_class(LoRARequest)("adapter", 7, "/no/such/folder", **{FIELD: 7})
    with lora_manager() as manager:
        from_memory(manager, weights(), request=request)


@first_use
def load_without_a_manager(core):
    with pytest.raises(UsageError):
        load_lora_adapter(manager=None, lora_request=None)
