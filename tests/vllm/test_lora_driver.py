"""`LoRADriver` and `TorchPunicaWrapper`, in the example's engine, against merged weights."""

import contextlib
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from vllm import SamplingParams
from vllm.config.lora import LoRAConfig
from vllm.lora.punica_wrapper import get_punica_wrapper
from vllm.lora.request import LoRARequest
from vllm.model_executor.model_loader import get_model
from vllm.platforms import Platform

from support.comparison import compares
from support.engine import greedy, make_config, start
from support.examples import example
from support.first_use import first_use
from support.kinds import model_folder, refuse_nothing
from support.layers import layer_context
from support.models import prompts
from support.releases import IS_THOROUGH, release_in
from support.unknown import add_unknown_field, refuses_unknown
from torch_backend.platform import TorchPlatform
from vllm_compat import LoRADriver, TorchPunicaWrapper, UnsupportedError, UsageError
from vllm_compat._tools.verify.adapters import Adapter

PROJECTIONS = ("q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj")
ADAPTERS = [
    Adapter("first", 4, 16, PROJECTIONS),
    Adapter("second", 8, 24, PROJECTIONS),
    Adapter("third", 2, 12, ("v_proj", "up_proj")),
]
TWO_SLOTS = {"enable_lora": True, "max_loras": 2, "max_lora_rank": 8}
PROMPT = prompts()[0]


class Served:
    """An engine with the adapters 1, 2 and 3. 0 stands for none."""

    def __init__(self, model, folder, adapters=ADAPTERS, **settings):
        self.requests, self.references = [None], [model]
        for number, each in enumerate(adapters, 1):
            each.write(Path(model), folder)
            self.requests.append(LoRARequest(each.name, number, str(each.files(folder))))
            self.references.append(each.merged(folder))
        self.llm = start(model, **TWO_SLOTS, num_gpu_blocks_override=32, **settings)
        self.engine = self.llm.llm_engine

    def generate(self, *numbers, params=None):
        return self.llm.generate(
            [{"prompt_token_ids": PROMPT}] * len(numbers),
            params or greedy(8),
            lora_request=[self.requests[number] for number in numbers],
            use_tqdm=False,
        )

    @torch.inference_mode()
    def logits(self, number, tokens):
        model = transformers.AutoModelForCausalLM.from_pretrained(self.references[number])
        return model(torch.tensor([tokens])).logits[0]

    def assert_right(self, *numbers):
        outputs = self.generate(*numbers)
        answers = [list(each.outputs[0].token_ids) for each in outputs]
        for number, answer in zip(numbers, answers, strict=True):
            best = self.logits(number, PROMPT + answer[:-1])[len(PROMPT) - 1 :].argmax(dim=-1)
            assert answer == best.tolist(), number
        assert len(set(map(tuple, answers))) == len(set(numbers))
        return outputs


def use_the_plain_wrapper():
    TorchPlatform.get_punica_wrapper = classmethod(lambda cls: "vllm_compat.TorchPunicaWrapper")


def in_this_process():
    os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"


@compares("lora_driver", "LoRA")
def test_adapters_share_a_batch_and_come_and_go(models, tmp_path):
    in_this_process()
    served = Served(models.path("qwen3"), tmp_path, async_scheduling=False)
    engine = served.engine
    served.assert_right(1, 2, 0)
    assert engine.list_loras() == {1, 2}
    again = served.assert_right(3, 0, 2, 1)  # one more than there are slots
    assert [each.num_cached_tokens for each in again] == [0, 32, 32, 32]
    assert len(engine.list_loras()) == 2

    assert engine.add_lora(served.requests[1])
    assert engine.pin_lora(1)
    served.assert_right(2)
    served.assert_right(3)
    assert engine.list_loras() == {1, 3}
    assert engine.remove_lora(3)
    assert not engine.remove_lora(3)
    assert engine.list_loras() == {1}

    model = engine.engine_core.engine_core.model_executor.driver_worker.get_model()
    classes = {type(each) for each in model.model.layers.modules() if hasattr(each, "base_layer")}
    assert {each.__module__ for each in classes} == {"torch_backend.lora"}


def with_embeddings(adapter, model, folder):
    """PEFT's files for the embedding have other names, and the other axis first."""
    adapter.write(Path(model), folder)
    a, b = torch.randn(adapter.rank, 256) / 8, torch.randn(64, adapter.rank) / 8
    path = adapter.files(folder) / "adapter_model.safetensors"
    name = "base_model.model.model.embed_tokens.lora_embedding"
    save_file({**load_file(path), f"{name}_A": a, f"{name}_B": b}, path)
    path = adapter.merged(folder) / "model.safetensors"
    weights = {name: each.clone() for name, each in load_file(path).items()}
    weights["model.embed_tokens.weight"] += adapter.alpha / adapter.rank * (b @ a).T
    save_file(weights, path, {"format": "pt"})


@compares("lora_driver", "LoRA on the embeddings and the logits")
def test_adapters_of_the_embeddings_and_the_logits(models, tmp_path):
    in_this_process()
    adapters = [Adapter(name, 4, 16, ("lm_head", "o_proj")) for name in ("first", "second")]
    settings = {"enable_lora_embedding_modules": True} if release_in(">=0.35") else {}
    served = Served(models.path("llama"), tmp_path, adapters, async_scheduling=False, **settings)
    for each in adapters:
        with_embeddings(each, models.path("llama"), tmp_path)
    served.assert_right(1, 2, 0)
    if release_in("<0.35"):  # then vLLM refuses it
        params = SamplingParams(temperature=0, max_tokens=1, prompt_logprobs=0, detokenize=False)
        for number, output in enumerate(served.generate(0, 1, 2, params=params)):
            expected = served.logits(number, PROMPT).log_softmax(dim=-1)
            for row, (token, got) in enumerate(
                zip(PROMPT[1:], output.prompt_logprobs[1:], strict=True)
            ):
                assert got[token].logprob == pytest.approx(expected[row, token].item(), abs=1e-3)


if IS_THOROUGH:

    @compares("lora_driver", "tensor parallelism")
    def test_two_ranks(models, tmp_path):
        served = Served(models.path("llama"), tmp_path, tensor_parallel_size=2)
        served.assert_right(1, 2, 0, 3)
        assert len(served.engine.list_loras()) == 2

    def test_two_ranks_with_vllms_fully_sharded_layers(models, tmp_path):
        refuse_nothing()
        use_the_plain_wrapper()
        settings = {"tensor_parallel_size": 2, "fully_sharded_loras": True}
        adapters = [Adapter(name, 8, 24, PROJECTIONS) for name in ("first", "second")]
        Served(models.path("qwen3"), tmp_path, adapters, **settings).assert_right(1, 2, 0)


@contextlib.contextmanager
def bare_driver(tmp_path, models, **settings):
    """With vLLM's own layers, and no engine."""
    use_the_plain_wrapper()
    for each in ADAPTERS:
        each.write(Path(models.path("qwen3")), tmp_path)
    adapters = [LoRARequest(e.name, n, str(e.files(tmp_path))) for n, e in enumerate(ADAPTERS, 1)]
    config = make_config(models.path("qwen3"), **TWO_SLOTS, **settings)
    with layer_context(config):
        model = get_model(vllm_config=config)
        yield LoRADriver(vllm_config=config, model=model, device="cpu"), model, *adapters


def step(*adapters):
    data = [SimpleNamespace(lora_request=each) for each in adapters]
    return [SimpleNamespace(data=each, num_scheduled_tokens=2) for each in data]


def assert_projects(model, folder, *adapters):
    """Two tokens for each adapter, through one of vLLM's own layers."""
    name, inputs = "model.layers.1.mlp.down_proj", torch.randn(len(adapters), 2, 96)
    got = model.get_submodule(name)(inputs.flatten(0, 1))[0].unflatten(0, (-1, 2))
    for adapter, rows, result in zip(adapters, inputs, got, strict=True):
        weight = model.get_submodule(name).weight
        if adapter is not None:
            merged = folder / f"merged-{adapter.lora_name}" / "model.safetensors"
            weight = load_file(merged)[f"{name}.weight"]
        torch.testing.assert_close(result, rows @ weight.T, atol=1e-4, rtol=1e-4)


def test_vllms_own_layers_get_the_right_slots(models, tmp_path):
    with bare_driver(tmp_path, models) as (driver, model, first, second, _):
        driver.activate(requests=step(first, second, None), num_tokens=8)
        assert_projects(model, tmp_path, first, second, None, None)

        driver.activate(requests=step(first, second))
        assert driver.remove_lora(lora_id=1)
        assert driver.remove_lora(lora_id=2)
        assert driver.add_lora(lora_request=second)  # into the slot that the first had
        driver.activate(requests=step(first, second))
        assert_projects(model, tmp_path, first, second)


def test_what_would_be_served_wrongly_is_refused(models, tmp_path):
    with bare_driver(tmp_path, models) as (driver, _, first, second, third):
        with pytest.raises(UsageError, match="second has the ID 1, under which vLLM would serve"):
            driver.activate(requests=step(first, LoRARequest("second", 1, second.lora_path)))
        driver.pin_lora(lora_id=1)
        with pytest.raises(UsageError, match="No slot is left for the adapter second"):
            driver.activate(requests=step(second, third))

        path = Path(second.lora_path, "adapter_model.safetensors")
        renamed = {n.replace("layers.1", "layers.7"): t.clone() for n, t in load_file(path).items()}
        save_file(renamed, path)
        with pytest.raises(UnsupportedError, match=r"weights for model\.layers\.7\."):
            driver.add_lora(lora_request=LoRARequest("deeper", 4, second.lora_path))

        Path(third.lora_path, "new_embeddings.safetensors").touch()
        with pytest.raises(UnsupportedError, match="extra vocabulary"):
            driver.add_lora(lora_request=LoRARequest("wider", 5, third.lora_path))


def test_other_kinds_of_batch_are_refused():
    config = make_config(model_folder(), **TWO_SLOTS)
    config.parallel_config.pipeline_parallel_size = 2
    with pytest.raises(UnsupportedError, match="LoRA with pipeline parallelism"):
        LoRADriver(vllm_config=config, model=None, device="cpu")
    config.model_config.runner_type = "pooling"
    with pytest.raises(UnsupportedError, match="LoRA with pooling models"):
        LoRADriver(vllm_config=config, model=None, device="cpu")
    config.lora_config = None
    with pytest.raises(UsageError, match="Start it with enable_lora"):
        LoRADriver(vllm_config=config, model=None, device="cpu").list_loras()


@refuses_unknown("lora_driver", "LoRAConfig")
def test_an_unknown_setting_is_refused():
    config = make_config(model_folder(), **TWO_SLOTS)
    add_unknown_field(LoRAConfig)
    LoRADriver(vllm_config=config, model=None, device="cpu")


def test_the_docstrings_examples():
    with example("TorchPunicaWrapper", Platform=Platform) as ran:
        TorchPlatform.get_punica_wrapper = ran.MyPlatform.get_punica_wrapper
        assert type(get_punica_wrapper(8, max_batches=1, device="cpu")) is TorchPunicaWrapper
    config = make_config(model_folder(), **TWO_SLOTS, load_format="dummy")
    hidden = torch.rand(4, 64)
    with example("LoRADriver", run_model=lambda *_: hidden) as ran, layer_context(config):
        runner = ran.MyRunner(config, get_model(vllm_config=config))
        assert runner.run(step(None, None), torch.tensor([1, 3])).shape == (2, 256)


@first_use
def drive_a_pooling_model(core):
    config = SimpleNamespace(
        lora_config=LoRAConfig(),
        model_config=SimpleNamespace(runner_type="pooling"),
        parallel_config=core.vllm_config.parallel_config,
    )
    with pytest.raises(UnsupportedError, match="pooling"):
        LoRADriver(vllm_config=config, model=None, device="cpu")
