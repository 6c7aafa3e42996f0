"""`view_kv_cache`, on the tensors of vLLM's own attention backends."""

import itertools

import pytest
import torch
from vllm.v1 import kv_cache_interface

from support.comparison import compares
from support.engine import make_config
from support.first_use import first_use
from support.kinds import build_layers, model_folder, refuse_nothing
from support.kv_tensors import ORDERS, Cache, backend_class
from support.layers import layer_context
from support.releases import release_in
from support.unknown import add_unknown_field, refuses_unknown
from vllm_compat import KVCacheAxes, UnsupportedError, UsageError, view_kv_cache

PLAIN = ("flash_attn", "triton_attn", "flex_attention", "flashinfer")
# Sizes that equal 2, or each other, would mislead a guess from the shape.
SIZES = (
    {},
    {"num_blocks": 2, "heads": 2},
    {"num_blocks": 32, "heads": 32, "head_size": 32},
    {"heads": 1},
)


def memory_of(tensor):
    strides = [step for step, size in zip(tensor.stride(), tensor.shape, strict=True) if size > 1]
    return tensor.data_ptr(), tensor.shape, strides


def check_halves_and_a_copy(cache):
    view, halves = cache.view(), cache.given_to_the_kernel()
    assert [memory_of(view.keys), memory_of(view.values)] == list(map(memory_of, halves))
    assert len(view.blocks) == cache.num_blocks
    assert view.block_size == cache.block_size

    def by_slot():
        return torch.stack([half.flatten(0, 1) for half in halves], dim=1)

    wanted, size = by_slot(), cache.block_size
    assert not torch.equal(wanted[:size], wanted[size : 2 * size])
    wanted[size : 2 * size] = wanted[:size]
    view.blocks[[1]] = view.blocks[[0]]
    assert torch.equal(by_slot(), wanted)


@compares("kv_cache_view", "full attention")
def test_keys_and_values_are_those_that_each_kernel_gets():
    for name, order, sizes in itertools.product(PLAIN, ORDERS, SIZES):
        check_halves_and_a_copy(Cache(backend_class(name), order, **sizes))

    axes = Cache(backend_class("flash_attn")).view().axes
    if release_in("<0.23"):
        assert axes == KVCacheAxes(kv=0, blocks=1, tokens=2, heads=3, head_size=4)
    elif release_in("<0.26"):
        assert axes == KVCacheAxes(blocks=0, kv=1, tokens=2, heads=3, head_size=4)
    else:
        assert axes == KVCacheAxes(blocks=0, heads=1, tokens=2, head_size=3, kv=3)


@compares("kv_cache_view", "blocks that the kernel splits", releases=">=0.11.1")
def test_a_block_is_the_schedulers_and_not_the_kernels():
    for name, order in itertools.product(("flash_attn", "triton_attn"), ORDERS[:2]):
        cache = Cache(backend_class(name), order, block_size=48, kernel_block_size=16)
        check_halves_and_a_copy(cache)
    with pytest.raises(UnsupportedError, match="tell the axes"):
        cache.view(kv_cache_config=None)


@compares("kv_cache_view", "a quantised KV cache")
def test_an_fp8_cache_is_seen_as_its_bytes():
    cache = Cache(backend_class("flash_attn"), cache_dtype="fp8")
    check_halves_and_a_copy(cache)
    assert cache.view().keys.dtype == torch.uint8


@compares("kv_cache_view", "MLA")
def test_mla_has_one_latent_vector_for_each_token():
    cache = Cache(backend_class("mla.triton_mla"), heads=1, head_size=576, is_mla=True)
    view = cache.view()
    latents = cache.tensor.squeeze(1)  # from 0.29 it has an axis for its one head
    assert latents.shape == (5, 32, 576)
    assert memory_of(view.keys[:, :, 0]) == memory_of(latents)
    assert torch.equal(view.blocks[3].flatten(), latents[3].flatten())
    assert view.axes.kv is None
    with pytest.raises(UnsupportedError, match="has only `keys`"):
        _ = view.values


@compares("kv_cache_view", "a kernel's own order within a block", refused=">=0.11")
@pytest.mark.parametrize("name", ["cpu_attn", "rocm_attn"])
def test_only_whole_blocks_are_known_where_a_kernel_has_its_own_order(name):
    cache = Cache(backend_class(name), ORDERS[1])
    view, before = cache.view(), cache.tensor.clone()
    view.blocks[3] = -1
    by_block = (cache.tensor != before).movedim(cache.tensor.shape.index(5), 0).flatten(1)
    assert by_block.all(1).tolist() == by_block.any(1).tolist() == [n == 3 for n in range(5)]
    _ = view.keys


@compares("kv_cache_view", "state-space models", refused=">=0.11")
def test_states_are_refused():
    refuse_nothing()
    config = make_config(model_folder())
    with layer_context(config):
        [name] = build_layers(config, "states")
    pages = torch.zeros(5, 1, 1, 64, dtype=torch.int8)
    view_kv_cache(cache=pages, layer_name=name, vllm_config=config, kv_cache_config=None)


def test_a_layout_tells_apart_the_caches_whose_blocks_differ():
    flash, triton = backend_class("flash_attn"), backend_class("triton_attn")
    layout = Cache(flash).view().layout
    assert Cache(flash, num_blocks=9).view().layout == layout
    others = [
        Cache(flash, ORDERS[1]),
        Cache(flash, heads=6, head_size=32),
        Cache(flash, cache_dtype="fp8"),
        Cache(flash, cache_dtype="fp8_e5m2"),
        Cache(triton),
    ]
    assert len({layout, *(other.view().layout for other in others)}) == 6


def test_what_cannot_be_told_is_refused_unless_the_backend_declares_it():
    cache = Cache(backend_class("flash_attn"))
    own = torch.rand(3, 5, 64, 2, 32)
    with pytest.raises(UnsupportedError, match="kv_cache_axes"):
        cache.view(cache=own)
    with pytest.raises(UnsupportedError, match="is a tuple"):
        cache.view(cache=(own, own))
    with pytest.raises(UsageError, match="no layer of vLLM's"):
        cache.view(layer_name="another")

    class Own(cache.backend):
        kv_cache_axes = KVCacheAxes(heads=0, blocks=1, head_size=2, kv=3, tokens=4)

    cache.backend = Own
    assert cache.view(cache=own).values[4, 7, 1, 9] == own[1, 4, 9, 1, 7]
    with pytest.raises(UnsupportedError, match="Can't tell the axes"):
        cache.view(cache=own[:2])


def unknown(name, releases):
    return pytest.param(name, marks=refuses_unknown("kv_cache_view", name, releases=releases))


@pytest.mark.parametrize(
    "name",
    [  # a connector has no such config on 0.11.0
        unknown("KVCacheConfig", ">=0.11.1"),
        unknown("KVCacheGroupSpec", ">=0.11.1,<0.35"),
        unknown("KVCacheGroup", ">=0.35"),
        unknown("AttentionSpec", ">=0.11.1"),
    ],
)
def test_an_unknown_field_is_refused(name):
    cache = Cache(backend_class("flash_attn"))
    add_unknown_field(getattr(kv_cache_interface, name))
    cache.view()


@first_use
def view_no_tensor(core):
    with pytest.raises(UsageError):
        view_kv_cache(cache=None, layer_name="", vllm_config=core.vllm_config, kv_cache_config=None)
