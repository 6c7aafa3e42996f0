"""Renames, look-alikes and copies of a field, against what the installed release does with them."""

import json
import os

import pytest
import torch
import vllm
from vllm import PoolingParams, SamplingParams
from vllm.config import CompilationConfig, ParallelConfig, PoolerConfig
from vllm.v1 import kv_cache_interface as kv
from vllm.v1.core.kv_cache_manager import KVCacheManager

from support.engine import make_config
from support.releases import release_in
from vllm_compat import (
    MissingAttributeError,
    UnsupportedError,
    adapt_call,
    get_field,
    import_first,
    set_field,
)
from vllm_compat._bridges import fields
from vllm_compat._core.signatures import Parameters
from vllm_compat._core.version import forget_version

CHUNKING = ("enable_chunked_prefill", "chunked_prefill_enabled")
LENGTHS = ("model_config.max_model_len", "scheduler_config.max_model_len")
ACTIVATION = "use_activation" if release_in(">=0.11.1") else "activation"


@pytest.fixture(params=["tagged", "untagged"])
def start(request, models):
    """It gives a config, and is called in the test's fork, since making one loads the plugins."""
    folder = models.path("qwen3")

    def config_on_this_build():
        config = make_config(folder, enable_prefix_caching=False)
        if request.param == "untagged":  # its version says nothing
            vllm.__version__ = "0.1.dev1"
            os.environ.pop("VLLM_VERSION", None)
        forget_version()
        fields._known_step.cache_clear()
        return config

    config_on_this_build.kind = request.param
    return config_on_this_build


def built(cls, **arguments):
    """With those of the arguments that this release takes, and no bridge."""
    taken = Parameters.of(cls).names
    return cls(**{name: value for name, value in arguments.items() if name in taken})


def scheduler_for(config):
    from vllm.v1.core.sched.scheduler import Scheduler
    from vllm.v1.structured_output import StructuredOutputManager

    shape = {"num_kv_heads": 2, "head_size": 16, "dtype": torch.float32, "use_mla": False}
    group = kv.KVCacheGroupSpec(["layer"], built(kv.FullAttentionSpec, block_size=16, **shape))
    config.cache_config.num_gpu_blocks = 9
    return built(
        Scheduler,
        vllm_config=config,
        kv_cache_config=kv.KVCacheConfig(
            num_blocks=9, kv_cache_tensors=[], kv_cache_groups=[group]
        ),
        block_size=16,
        structured_output_manager=StructuredOutputManager(config),
    )


def first_step(config):
    """The tokens that are scheduled for two prompts of 20, with room for 32."""
    from vllm.v1.request import Request

    scheduler = scheduler_for(config)
    for name in "ab":
        request = built(
            Request,
            request_id=name,
            prompt_token_ids=list(range(3, 23)),
            sampling_params=SamplingParams(max_tokens=8),
            pooling_params=None,
            eos_token_id=None,
        )
        scheduler.add_request(request)
    return scheduler.schedule().num_scheduled_tokens


@pytest.mark.parametrize("name", CHUNKING)
def test_chunked_prefill_is_turned_off_under_either_name(start, name):
    config = start()
    set_field(config, f"scheduler_config.{name}", False)
    assert config.scheduler_config.enable_chunked_prefill is False
    assert [get_field(config.scheduler_config, each) for each in CHUNKING] == [False, False]
    if release_in("<0.35"):  # later, a scheduler needs the layers that a worker describes
        assert first_step(config) == {"a": 20}
        set_field(config.scheduler_config, name, True)
        assert first_step(config) == {"a": 20, "b": 12}


@pytest.mark.parametrize("name", CHUNKING)
def test_chunked_prefill_is_read_as_the_scheduler_has_it(start, name):
    """vLLM 0.11.0 itself turns only the one copy off, for a model that has no cache."""
    config = start()
    setattr(config.scheduler_config, CHUNKING[release_in("<0.11.1")], False)
    assert get_field(config, f"scheduler_config.{name}") is False
    if release_in("<0.35"):
        assert first_step(config) == {"a": 20}


@pytest.mark.parametrize("path", LENGTHS)
def test_the_longest_sequence_is_set_for_the_scheduler_and_the_workers(start, path):
    config = start()
    set_field(config, path, 48)
    assert config.model_config.max_model_len == 48
    assert [get_field(config, each) for each in LENGTHS] == [48, 48]
    if release_in("<0.35"):
        assert scheduler_for(config).max_model_len == 48


def test_a_write_that_would_miss_a_copy_says_where_to_start(start):
    config = start()
    error = UnsupportedError if release_in("<0.11.1") else MissingAttributeError
    with pytest.raises(error, match="start from a VllmConfig"):
        set_field(config.scheduler_config, "max_model_len", 48)
    if release_in("<0.11.1") or start.kind == "untagged":
        with pytest.raises(UnsupportedError, match=r"a VllmConfig, with 'model_config\.max_model"):
            set_field(config.model_config, "max_model_len", 48)
        assert [get_field(config, each) for each in LENGTHS] == [96, 96]
    else:
        set_field(config.model_config, "max_model_len", 48)
        assert [get_field(config, each) for each in LENGTHS] == [48, 48]


def test_the_tokens_of_one_step_are_not_those_in_flight():
    names = ["max_num_batched_tokens", "max_in_flight_tokens"]
    lacking, taken = names if release_in(">=0.26") else names[::-1]
    for value in (32, None):
        with pytest.raises(UnsupportedError, match=lacking) as caught:
            adapt_call(KVCacheManager)(**{lacking: value})
        if release_in(">=0.20"):
            assert f"{taken!r} stands in its place" in str(caught.value)
            assert "hints=" not in str(caught.value)
            assert "renamed=" not in str(caught.value)


def verified(params, task, config):
    """As the engine does on admission. It gives what the pooler will read."""
    if "task" in Parameters.of(params.verify).names:
        params.verify(task, None)
    else:
        params.task, config.model_config.pooler_config = task, PoolerConfig()
        params.verify(config.model_config)
    return params


@pytest.mark.parametrize("name", ["activation", "use_activation"])
@pytest.mark.parametrize("value", [False, True])
def test_the_activation_is_switched_under_either_name(start, name, value):
    """From 0.11.1 to 0.13, vLLM itself takes `activation=False` for True."""
    config = start()
    params = verified(adapt_call(PoolingParams)(**{name: value}), "classify", config)
    assert getattr(params, ACTIVATION) is value
    assert get_field(params, "activation") is get_field(params, "use_activation") is value


@pytest.mark.parametrize("name", ["activation", "use_activation"])
def test_a_deprecated_name_does_not_undo_a_write(start, name):
    config = start()
    params = PoolingParams(**{"activation" if release_in("<0.16") else "use_activation": True})
    if release_in(">=0.11.1,<0.16"):
        with pytest.raises(UnsupportedError, match="was given the deprecated 'activation'"):
            get_field(params, name)
    set_field(params, name, False)
    assert getattr(verified(params, "classify", config), ACTIVATION) is False


def test_embeddings_are_left_unnormalized_under_the_old_name(start):
    config = start()
    live = "use_activation" if release_in(">=0.14") else "normalize"
    params = adapt_call(PoolingParams)(normalize=False, softmax=None)
    assert getattr(verified(params, "embed", config), live) is False
    if start.kind == "untagged" and release_in(">=0.11.1,<0.16"):
        with pytest.raises(UnsupportedError, match="Set VLLM_VERSION"):
            get_field(params, "normalize")
    else:
        assert get_field(params, "normalize") is False
        set_field(params, "normalize", True)
        assert getattr(verified(params, "embed", config), live) is True


def test_a_poolers_one_switch_is_not_taken_for_one_of_the_three():
    lacking = "use_activation" if release_in("<0.11.1") else "activation"
    if not release_in(">=0.11.1,<0.16"):
        with pytest.raises(UnsupportedError, match="stands in its place") as caught:
            adapt_call(PoolerConfig)(**{lacking: False})
        assert "hints=" not in str(caught.value)


def test_a_poolers_settings_are_given_under_their_old_name(models):
    from vllm import EngineArgs

    arguments = adapt_call(EngineArgs)(
        model=models.path("qwen3"), runner="pooling", override_pooler_config={"step_tag_id": 7}
    )
    assert arguments.create_model_config().pooler_config.step_tag_id == 7


def test_the_level_is_passed_as_the_mode():
    config = adapt_call(CompilationConfig)(level=2, mode=None)
    assert getattr(config, "mode" if release_in(">=0.11.1") else "level") == 2


@pytest.mark.parametrize("name", ["reasoning", "reasoning_content"])
def test_a_client_is_sent_the_reasoning_under_each_name_that_the_release_has(start, name):
    """Up to 0.15, vLLM overwrites a `reasoning_content` that its constructor is given."""
    start()
    homes = ("openai.protocol", "openai.engine.protocol", "generate.base.protocol")
    cls = import_first(*(f"vllm.entrypoints.{home}:DeltaMessage" for home in homes))

    def sent(message):
        return json.loads(message.model_dump_json(exclude_unset=True, exclude_none=True))

    names = {"reasoning", "reasoning_content"}.intersection(cls.model_fields)
    message = adapt_call(cls)(**{name: "first"})
    assert sent(message) == dict.fromkeys(names, "first")
    set_field(message, name, "second")
    assert sent(message) == dict.fromkeys(names, "second")
    assert get_field(message, "reasoning") == get_field(message, "reasoning_content") == "second"


@pytest.mark.parametrize("prefix", ["cp", "dcp"])
def test_the_interleaving_is_set_for_all_its_readers(start, prefix):
    start()
    names = [f"{each}_kv_cache_interleave_size" for each in ("cp", "dcp")]
    config = ParallelConfig()
    if release_in("<0.11.1"):
        with pytest.raises((MissingAttributeError, UnsupportedError)):
            set_field(config, f"{prefix}_kv_cache_interleave_size", 4)
        return
    set_field(config, f"{prefix}_kv_cache_interleave_size", 4)
    assert {vars(config)[name] for name in names if name in vars(config)} == {4}
    assert [get_field(config, name) for name in names] == [4, 4]


@pytest.mark.parametrize("name", ["window_size", "step_interval"])
def test_a_balancers_setting_is_written_where_it_is_read(start, name):
    start()
    config = ParallelConfig()
    set_field(config, f"eplb_{name}", 77)
    assert getattr(config.eplb_config, name) == get_field(config, f"eplb_{name}") == 77


def test_an_adapters_path_is_given_under_its_old_name():
    from vllm.lora.request import LoRARequest

    request = adapt_call(LoRARequest)("a", 1, lora_local_path="folder")
    assert request.lora_path == get_field(request, "lora_local_path") == "folder"
    assert adapt_call(LoRARequest)("a", 1, "folder", lora_local_path=None).lora_path == "folder"
