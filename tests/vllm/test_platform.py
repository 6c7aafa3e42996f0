"""What a platform's hooks do through the shims, beside what vLLM does with a user's settings."""

import dataclasses
import functools
import inspect
import pickle

import pytest
import torch
from vllm.config import CacheConfig, VllmConfig, set_current_vllm_config
from vllm.forward_context import set_forward_context
from vllm.model_executor.custom_op import CustomOp
from vllm.platforms.interface import Platform

from support.comparison import compares
from support.engine import make_config
from support.kinds import build_layers, eagle, model_folder, refuse_nothing
from support.layers import layer_context
from support.plugins import pretend_triton
from support.releases import release_in
from support.unknown import FIELD, newer_class, refuses_unknown
from torch_backend.attention import TorchAttentionImpl
from torch_backend.platform import TorchPlatform
from vllm_compat import (
    UnsupportedError,
    adapt_call,
    attention_selector,
    disable_compilation,
    moves,
    resolve,
    set_backend_defaults,
)

SYNC, ASYNC = (
    "torch_backend.scheduler.TorchScheduler",
    "torch_backend.scheduler.AsyncTorchScheduler",
)


def config_with(hook, model, **settings):
    refuse_nothing()
    TorchPlatform.check_and_update_config = staticmethod(hook)
    return make_config(model, **settings)


def facts(record):
    values = {each.name: getattr(record, each.name, None) for each in dataclasses.fields(record)}
    return {name: repr(value) for name, value in values.items()}


def cache_settings(model, *, default=None, by_user=None, **settings):
    """The cache's settings once the model is loaded, which is when vLLM last changes them."""
    config = config_with(
        lambda config: set_backend_defaults(config, block_size=default),
        model,
        block_size=by_user,
        max_model_len=256,
        max_num_batched_tokens=256,
        **settings,
    )
    if release_in(">=0.18"):
        with set_current_vllm_config(config):
            build_layers(config, "full")
        TorchPlatform.update_block_size_for_backend(config)
    return facts(config.cache_config)


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        pytest.param(model, settings, marks=compares("backend_defaults", feature), id=feature)
        for feature, model, settings in [
            ("full attention", "dense", {}),
            ("pooling models", "dense", {"runner": "pooling"}),
            ("state-space models", "state_space", {"enable_prefix_caching": False}),
            ("state-space models", "state_space", {"enable_prefix_caching": release_in(">=0.15")}),
            ("hybrid models", "hybrid", {"enable_prefix_caching": False}),
            ("hybrid models", "hybrid", {"enable_prefix_caching": release_in(">=0.15")}),
        ]
    ],
)
def test_a_default_block_size_acts_as_the_users(model, settings):
    folder = model_folder(model)
    by_default = cache_settings(folder, default=128, **settings)
    assert by_default == cache_settings(folder, by_user=128, **settings)
    assert by_default["block_size"] == "128"
    assert cache_settings(folder, default=128, by_user=32, **settings)["block_size"] == "32"


def test_large_states_round_a_default_block_size_up():
    folder = model_folder("hybrid", conv_L_cache=141)  # as large as 140 tokens of attention
    settings = cache_settings(folder, default=128, enable_prefix_caching=False)
    attention_page = 256 * 2 * 2 * 16 * 4
    assert (settings["block_size"], settings["mamba_page_size_padded"]) == (
        "256",
        f"{attention_page}",
    )


@pytest.mark.parametrize("by_user", [16, 144])
def test_a_users_block_size_is_kept_even_if_vllm_would_pick_the_same(by_user):
    folder = model_folder("hybrid", conv_L_cache=141)
    alone = cache_settings(folder, by_user=by_user, enable_prefix_caching=False)
    assert alone["block_size"] == "144"
    ours = cache_settings(folder, default=128, by_user=by_user, enable_prefix_caching=False)
    assert ours == alone


def default_of_128(config):
    set_backend_defaults(config, block_size=128)


def test_the_users_choice_is_known_when_the_hook_runs_again():
    folder = model_folder("hybrid", conv_L_cache=141)
    config = config_with(default_of_128, folder, block_size=144, enable_prefix_caching=False)
    config.device_config = pickle.loads(pickle.dumps(config.device_config))
    default_of_128(config)
    assert config.cache_config.block_size == 144


def test_a_block_size_of_unknown_origin_is_not_guessed_at():
    folder = model_folder("hybrid", conv_L_cache=141)
    other = config_with(default_of_128, folder, enable_prefix_caching=False)

    def build(size):
        other.model_config.config_updated = False
        cache = CacheConfig(block_size=size, enable_prefix_caching=False)
        parts = {"model_config": other.model_config, "scheduler_config": other.scheduler_config}
        return VllmConfig(cache_config=cache, **parts).cache_config.block_size

    if release_in("<0.18"):
        with pytest.raises(UnsupportedError, match="a block size of 1152"):
            build(144)
    else:
        assert build(144) == 144
    assert build(1152) == 1152


def choose_schedulers(config):
    set_backend_defaults(config, scheduler_cls=SYNC, async_scheduler_cls=ASYNC)


@pytest.mark.parametrize(
    ("is_async", "cls"),
    [
        pytest.param(False, SYNC, marks=compares("backend_defaults", "synchronous scheduling")),
        pytest.param(True, ASYNC, marks=compares("backend_defaults", "asynchronous scheduling")),
    ],
)
def test_a_default_scheduler_acts_as_the_users(is_async, cls):
    folder = model_folder()
    ours = config_with(choose_schedulers, folder, async_scheduling=is_async)
    users = config_with(lambda _: None, folder, async_scheduling=is_async, scheduler_cls=cls)
    assert facts(ours.scheduler_config) == facts(users.scheduler_config) | {
        "scheduler_cls": repr(cls)
    }


@pytest.mark.parametrize("is_async", [False, True])
def test_the_users_scheduler_is_kept(is_async):
    def chosen(cls):
        settings = {"async_scheduling": is_async, "scheduler_cls": cls}
        return config_with(choose_schedulers, model_folder(), **settings).scheduler_config

    assert chosen("support.schedulers.OldAsync").scheduler_cls == "support.schedulers.OldAsync"
    if release_in(">=0.11.1"):  # on 0.11.0 it is also the default
        vllms = "vllm.v1.core.sched.async_scheduler.AsyncScheduler"
        assert chosen(vllms).scheduler_cls == vllms


@compares("backend_defaults", "diffusion models", releases=">=0.31", refused=">=0.31")
def test_a_diffusion_model_needs_a_scheduler_that_derives_from_vllms_for_it():
    from vllm.v1.core.sched.diffusion_scheduler import DiffusionAsyncScheduler

    class Mine(DiffusionAsyncScheduler): ...

    def chosen(**defaults):
        settings = {"diffusion_config": {"canvas_length": 8}, "async_scheduling": True}
        hook = functools.partial(set_backend_defaults, **defaults)
        return config_with(hook, model_folder(), **settings).scheduler_config.scheduler_cls

    pretend_triton()
    try:
        assert chosen().endswith(".DiffusionAsyncScheduler")
        assert chosen(async_scheduler_cls=Mine) is Mine
    except UnsupportedError as error:
        pytest.fail(f"The remedy was refused: {error}")
    chosen(async_scheduler_cls=ASYNC)


@pytest.mark.parametrize(
    "settings",
    [
        pytest.param(settings, marks=compares("eager_mode", feature), id=feature)
        for feature, settings in [
            ("default settings", dict),
            ("pooling models", lambda: {"runner": "pooling"}),
            ("speculative decoding", eagle),
            ("tensor parallelism", lambda: {"tensor_parallel_size": 2}),
        ]
    ],
)
@pytest.mark.parametrize("has_graphs", [False, True])
def test_disabled_compilation_is_vllms_eager_mode(settings, has_graphs):
    TorchPlatform.support_static_graph_mode = classmethod(lambda cls: has_graphs)

    def outcome(hook, **more):
        config = config_with(hook, model_folder(), **settings(), **more)
        draft = getattr(config.speculative_config, "draft_model_config", config.model_config)
        found = facts(config.compilation_config)
        # Of the passes, only sequence parallelism is read by more than Inductor.
        passes = facts(config.compilation_config.pass_config)
        found["pass_config"] = passes.get("enable_sp", passes.get("enable_sequence_parallelism"))
        if release_in("==0.11.0"):  # where an eager config needs no "all" in its list
            with set_current_vllm_config(config):
                found["custom_ops"] = CustomOp.default_on()
        if hasattr(config, "kernel_config"):
            found |= facts(config.kernel_config)
        return found | {"eager": [config.model_config.enforce_eager, draft.enforce_eager]}

    ours, theirs = outcome(disable_compilation), outcome(lambda config: None, enforce_eager=True)
    assert {name: (ours[name], theirs[name]) for name in ours if ours[name] != theirs[name]} == {}


@pytest.mark.parametrize(
    ("kind", "settings", "arguments"),
    [
        pytest.param(*case, marks=compares("attention_selector", feature), id=feature)
        for feature, *case in [
            ("full attention", "full", {}, {}),
            ("sliding-window attention", "window", {}, {}),
            ("encoder-only models", "encoder", {}, {}),
            ("a quantised KV cache", "full", {"kv_cache_dtype": "fp8"}, {}),
            ("MLA", None, {}, {"use_mla": True, "use_sparse": True}),
        ]
    ],
)
def test_a_request_holds_what_vllm_gives_its_own_platforms(kind, settings, arguments):
    requests, given = [], []

    @attention_selector
    def select(cls, request):
        requests.append(request)
        return "torch_backend.attention.TorchAttentionBackend"

    def both(cls, *args, **kwargs):
        named = inspect.signature(Platform.get_attn_backend_cls).bind(*args, **kwargs).arguments
        config = named.pop("attn_selector_config", None)
        given.append(named | (config._asdict() if config else {}))
        return select(cls, *args, **kwargs)

    TorchPlatform.get_attn_backend_cls = classmethod(both)
    config = config_with(lambda config: None, model_folder(), **settings)
    with layer_context(config):
        if kind:
            build_layers(config, kind)
        else:
            ask = adapt_call(moves.get_attn_backend, hints=["block_size"])
            ask(16, torch.float32, "auto", block_size=16, **arguments)
    assert requests
    for request, own in zip(requests, given, strict=True):
        fields = dataclasses.asdict(request)
        features = fields.pop("features")
        assert fields == {name: own.get(name) for name in fields}
        assert features == {name for name in own.keys() - fields.keys() - {"use_v1"} if own[name]}
        assert features >= set(arguments)


@refuses_unknown("attention_selector", "AttentionSelectorConfig", releases=">=0.13")
def test_an_unknown_setting_of_a_layer_is_refused():
    newer = newer_class(resolve("vllm.v1.attention.selector:AttentionSelectorConfig"))
    config = newer(16, torch.float32, "auto", 16, **{FIELD: 7})
    TorchPlatform.get_attn_backend_cls(None, attn_selector_config=config)


def test_an_unknown_argument_of_the_hook_is_refused():
    sizes = {"head_size": 16, "dtype": torch.float32, "kv_cache_dtype": "auto"}
    assert TorchPlatform.get_attn_backend_cls(None, **sizes, window=None)
    with pytest.raises(UnsupportedError, match="is given window"):
        TorchPlatform.get_attn_backend_cls(None, **sizes, window=7)


@compares("attention_backend", "full attention")
def test_vllms_layer_returns_the_buffer_that_the_implementation_filled():
    def forward(self, layer, query, key, value, kv_cache, attn_metadata, output, **scales):
        return output.copy_(query + 1)

    TorchAttentionImpl.forward = forward
    config = config_with(disable_compilation, model_folder())
    with layer_context(config):
        [layer] = build_layers(config, "full").values()
    query, key = torch.rand(3, 64), torch.rand(3, 32)
    with set_forward_context(None, config, num_tokens=3):
        assert torch.equal(layer(query, key, key), query + 1)
