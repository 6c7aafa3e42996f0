"""The description and the binding of a KV cache, beside those of vLLM's model runners."""

import dataclasses
import types

import pytest
import torch

from support.comparison import compares
from support.engine import make_config
from support.kinds import WINDOW, build_layers, model_folder, refuse_nothing
from support.layers import layer_context, on_two_ranks
from support.releases import release_in
from torch_backend.attention import TorchAttentionBackend
from vllm_compat import adapt_call, bind_kv_cache, describe_kv_cache, kv_cache_layers, resolve

if release_in("<0.34"):
    from vllm.v1.worker.gpu_model_runner import GPUModelRunner


def config_for(model="dense", **settings):
    refuse_nothing()
    return make_config(model_folder(model), enable_prefix_caching=False, **settings)


def by_runner_v1(config):
    runner = GPUModelRunner.__new__(GPUModelRunner)
    is_fp8 = config.cache_config.cache_dtype == "fp8"
    vars(runner).update(
        vllm_config=config,
        shared_kv_cache_layers={},
        kv_cache_dtype=torch.uint8 if is_fp8 else torch.float32,
        attention_chunk_size=32,
        speculative_config=config.speculative_config,
    )
    return runner.get_kv_cache_spec()


def by_runner_v2(config):
    from vllm.v1.worker.gpu import attn_utils

    if release_in(">=0.35"):
        return attn_utils.get_kv_cache_layer_configs(config)
    return attn_utils.get_kv_cache_spec(config)


def assert_as_vllm(config, by_runner=None):
    """By `repr` too, since specs leave some fields out of their comparison."""
    own = (by_runner or (by_runner_v1 if release_in("<0.34") else by_runner_v2))(config)
    described = describe_kv_cache(vllm_config=config)
    assert (described, repr(described)) == (own, repr(own))
    return {name: getattr(each, "spec", each) for name, each in described.items()}


def case(feature, model, layers, with_cache):
    marks = compares("kv_cache_description", feature)
    return pytest.param(model, layers, with_cache, marks=marks, id=feature)


@pytest.mark.parametrize(
    ("model", "kinds", "with_cache"),
    [
        case("full attention", "dense", ["full", "full"], 2),
        case("sliding-window attention", "dense", ["full", "window"], 2),
        case("chunked local attention", "chunked", ["full", "chunked"], 2),
        case("MLA", "mla", ["mla"], 1),
        case("state-space models", "state_space", ["states"], 1),
        case("hybrid models", "hybrid", ["full", "states"], 2),
        case("encoder-only models", "dense", ["encoder"], 0),
        case("cross-attention", "dense", ["full", "cross", "encoder"], 2),
        case("KV sharing", "dense", ["full", "sharing"], 1),
    ],
)
def test_each_kind_of_layer_is_described(model, kinds, with_cache):
    config = config_for(model)
    with layer_context(config):
        layers = build_layers(config, *kinds)
    assert_as_vllm(config)
    assert kv_cache_layers(vllm_config=config) == dict(list(layers.items())[:with_cache])


@pytest.mark.parametrize(
    "by_runner",
    [
        pytest.param(
            by_runner_v1,
            marks=compares("kv_cache_description", "model runner V1", releases="<0.34"),
        ),
        pytest.param(
            by_runner_v2,
            marks=compares("kv_cache_description", "model runner V2", releases=">=0.12"),
        ),
    ],
)
@compares("kv_cache_description", "a quantised KV cache")
def test_a_quantised_cache_has_a_smaller_page(by_runner):
    config = config_for(kv_cache_dtype="fp8")
    with layer_context(config):
        build_layers(config, "full", "window")
    assert assert_as_vllm(config, by_runner)["layers.0.full"].page_size_bytes == 2 * 16 * 2 * 16
    assert f"sliding_window={WINDOW}" in repr(describe_kv_cache(vllm_config=config))


@compares("kv_cache_description", "an attention backend's hooks", releases=">=0.24")
def test_the_attention_backend_has_its_say():
    narrower = classmethod(lambda cls, spec: dataclasses.replace(spec, dtype=torch.int8))
    TorchAttentionBackend.customize_spec = narrower
    TorchAttentionBackend.indexes_kv_by_block_stride = classmethod(lambda cls: True)
    config = config_for()
    with layer_context(config):
        build_layers(config, "full")
    [spec] = assert_as_vllm(config).values()
    assert spec.dtype == (torch.int8 if release_in(">=0.28") else torch.float32)
    assert getattr(spec, "indexes_kv_by_block_stride", False) is release_in("<0.29")


@compares("kv_cache_description", "speculative decoding")
def test_a_draft_models_layer_is_marked():
    config = config_for()
    with layer_context(config):
        build_layers(config, "full", "full")["layers.1.full"].is_draft_layer = True
    assert_as_vllm(config)
    marks = [getattr(e, "is_draft", False) for e in describe_kv_cache(vllm_config=config).values()]
    assert marks == [False, release_in(">=0.33")]


@compares("kv_cache_description", "tensor parallelism")
def test_each_rank_describes_its_share_of_the_states(tmp_path):
    config = config_for("hybrid")

    def check(rank):
        with layer_context(config, rank=rank, ranks=2, folder=tmp_path):
            build_layers(config, "full", "states")
            assert sorted(assert_as_vllm(config)["layers.1.states"].shapes[0]) == [2, 32]

    on_two_ranks(check)


def unpacked_by_runner_v1(name, spec, pages):
    """Until 0.27 the runner, and not the layer, cuts the pages into states."""
    group = types.SimpleNamespace(
        kv_cache_spec=spec, backend=None, layer_names=[name], kv_cache_group_id=0
    )
    runner = types.SimpleNamespace(
        _kv_cache_spec_attn_group_iterator=lambda: [group],
        runner_only_attn_layers=(),
        kv_cache_config=types.SimpleNamespace(kv_cache_tensors=[]),
    )
    unpack = adapt_call(
        GPUModelRunner._reshape_kv_cache_tensors, hints=["kv_cache_config", "kernel_block_sizes"]
    )
    raw = {name: pages.flatten()}
    return unpack(runner, kv_cache_config=None, kv_cache_raw_tensors=raw, kernel_block_sizes=[16])


def memory_of(cache):
    if isinstance(cache, list | tuple):
        return [memory_of(each) for each in cache]
    return cache.data_ptr(), cache.shape, cache.stride(), cache.dtype


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        pytest.param(model, kind, marks=compares("kv_cache_binding", feature), id=feature)
        for feature, model, kind in [
            ("full attention", "dense", "full"),
            ("sliding-window attention", "dense", "window"),
            ("MLA", "mla", "mla"),
            ("state-space models", "state_space", "states"),
            ("hybrid models", "hybrid", "states"),
        ]
    ],
)
def test_a_layer_is_bound_as_by_vllm(model, kind):
    config = config_for(model)
    with layer_context(config):
        (name, theirs), (_, ours) = build_layers(config, kind, kind).items()
    cache = torch.zeros(9, 1, 16, 16)
    caches = {name: cache}
    if kind == "states":
        spec = assert_as_vllm(config)[name]
        cache = caches[name] = torch.zeros(9, 1, 1, spec.page_size_bytes, dtype=torch.int8)
        if release_in("<0.27"):
            caches = unpacked_by_runner_v1(name, spec, cache)
    resolve("vllm.v1.worker.utils:bind_kv_cache")(caches, {name: theirs}, [])
    bind_kv_cache(layer=ours, cache=cache)
    assert memory_of(ours.kv_cache) == memory_of(theirs.kv_cache)


def test_a_backends_own_states_are_bound_as_they_are_and_break_no_graph():
    config = config_for("hybrid")
    with layer_context(config):
        [layer] = build_layers(config, "states").values()

    @torch.compile(fullgraph=True, backend="eager")
    def bind(state):
        bind_kv_cache(layer=layer, cache=(state,))
        return state + 1

    state = torch.zeros(9, 2, 64)
    bind(state)
    [bound] = layer.kv_cache[0] if release_in("<0.19") else layer.kv_cache
    assert bound is state
