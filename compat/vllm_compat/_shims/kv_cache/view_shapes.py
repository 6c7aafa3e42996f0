"""Match a tensor with the shape that its backend, or vLLM, gives such a layer."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError
from ..._core.probes import has_parameter
from .specs import KV_CACHE_VIEW, STANDARD_SHAPE
from .view_axes import KVCacheAxes
from .view_layer import Layer

Shape = tuple[int, ...]

# Their kernels index a block as its shape says. Others, such as the CPU's and ROCm's, take the
# same shapes and order the contents in their own way, which no probe can see.
_PLAIN_BACKENDS = frozenset(
    f"vllm.v1.attention.backends.{module}"
    for module in (
        *("flash_attn", "flash_attn_diffkv", "flashinfer", "flex_attention", "tree_attn"),
        *("triton_attn", "triton_attn_diffkv", "xformers", "mla.cutlass_mla"),
        *("mla.flashattn_mla", "mla.flashinfer_mla", "mla.flashmla", "mla.triton_mla"),
    )
)


@dataclass(frozen=True)
class Match:
    block_axis: int
    kernel_block_size: int
    axes: KVCacheAxes | None
    """None if the order within a block is the kernel's own."""


def match(cache: Any, layer: Layer) -> Match:
    declared = getattr(layer.backend, "kv_cache_axes", None)
    if declared is not None:
        found = _as_declared(cache, layer, declared)
    elif KV_CACHE_VIEW.found() == "standard" and not hasattr(layer.backend, "get_kv_cache_shape"):
        found = _as_standard(cache, layer)
    else:
        found = _as_the_backend_says(cache, layer)
    if found is None:
        raise UnsupportedError(
            f"Can't tell the axes of {layer.name}'s KV cache: {layer.backend.__name__} doesn't "
            f"give the shape {tuple(cache.shape)} to blocks of {layer.block_size} tokens with "
            f"{layer.num_heads} heads of size {layer.head_size}. A backend may declare its axes "
            "in the class attribute kv_cache_axes."
        )
    return found


def _as_declared(cache: Any, layer: Layer, axes: KVCacheAxes) -> Match | None:
    if not _fits(tuple(cache.shape), layer, axes):
        return None
    return Match(axes.blocks, cache.shape[axes.tokens], axes)


def _as_standard(cache: Any, layer: Layer) -> Match | None:
    if layer.spec is None:
        raise UnsupportedError(f"To tell the axes of {layer.name}, pass its kv_cache_config.")
    if cache.dim() != 4:
        return None
    page = (*cache.shape[1:3], cache.shape[3] * cache.element_size())
    for size in _kernel_block_sizes(layer):
        if resolve(STANDARD_SHAPE)(layer.spec, 1, size)[1:] == page:
            kv = 3 if layer.value_size else None
            axes = KVCacheAxes(blocks=0, heads=1, tokens=2, head_size=3, kv=kv)
            is_told = _is_plain(layer.backend) and _fits(tuple(cache.shape), layer, axes)
            return Match(0, size, axes if is_told and cache.shape[2] == size else None)
    return None


def _as_the_backend_says(cache: Any, layer: Layer) -> Match | None:
    shape, shape_for = tuple(cache.shape), functools.partial(_backend_shape, layer)
    for size in _kernel_block_sizes(layer):
        sizes = {"blocks": 1, "tokens": size, "heads": layer.num_heads, "head": layer.head_size}
        block_axis = _axis_of("blocks", sizes, shape_for)
        if block_axis is None or block_axis >= len(shape):
            continue
        if shape_for(**{**sizes, "blocks": shape[block_axis]}) == shape:
            axes = _inner_axes(sizes, shape_for, block_axis) if _is_plain(layer.backend) else None
            if axes is not None and not layer.value_size:
                axes = replace(axes, kv=None)
            return Match(block_axis, size, axes if axes and _fits(shape, layer, axes) else None)
    return None


def _backend_shape(layer: Layer, *, blocks: int, tokens: int, heads: int, head: int) -> Shape:
    """Empty if the backend has no shape for these sizes."""
    function = getattr(layer.backend, "get_kv_cache_shape", None)
    if function is None:
        return ()
    options = {}
    if has_parameter(function, "cache_dtype_str"):
        options["cache_dtype_str"] = layer.cache_dtype
    try:
        return tuple(function(blocks, tokens, heads, head, **options))
    except (AssertionError, NotImplementedError, ValueError):
        return ()


def _axis_of(size: str, sizes: dict[str, int], shape_for: Callable[..., Shape]) -> int | None:
    """The one axis that grows with this size. Sizes that happen to be equal can't mislead that."""
    before, after = shape_for(**sizes), shape_for(**{**sizes, size: 2 * sizes[size]})
    if len(before) != len(after):
        return None
    grown = [axis for axis, length in enumerate(before) if after[axis] != length]
    return grown[0] if len(grown) == 1 else None


def _inner_axes(
    sizes: dict[str, int], shape_for: Callable[..., Shape], blocks: int
) -> KVCacheAxes | None:
    tokens, heads, head = (_axis_of(size, sizes, shape_for) for size in ("tokens", "heads", "head"))
    if tokens is None or head is None:
        return None
    rest = set(range(len(shape_for(**sizes)))) - {blocks, tokens, heads, head}
    kv = min(rest, default=head)
    return KVCacheAxes(blocks=blocks, tokens=tokens, heads=heads, head_size=head, kv=kv)


def _fits(shape: Shape, layer: Layer, axes: KVCacheAxes) -> bool:
    """It doesn't if a quantised cache packs its elements, or keeps scales among them."""
    is_packed = axes.kv == axes.head_size
    named = [axes.blocks, axes.tokens, axes.heads, axes.head_size, None if is_packed else axes.kv]
    if sorted(axis for axis in named if axis is not None) != list(range(len(shape))):
        return False
    if (axes.kv is None) != (layer.value_size == 0):
        return False
    if axes.kv is not None and not is_packed and shape[axes.kv] != 2:
        return False
    num_heads = 1 if axes.heads is None else shape[axes.heads]
    width = layer.head_size + layer.value_size if is_packed else layer.head_size
    return (
        num_heads == layer.num_heads
        and shape[axes.head_size] == width
        and shape[axes.tokens] in _kernel_block_sizes(layer)
    )


def _kernel_block_sizes(layer: Layer) -> list[int]:
    """From 0.11.1 a runner may split each of the scheduler's blocks for its kernel."""
    if layer.spec is None:  # nothing would confirm a split
        return [layer.block_size]
    return [size for size in range(layer.block_size, 0, -1) if layer.block_size % size == 0]


def _is_plain(backend: Any) -> bool:
    owner = next(cls for cls in backend.__mro__ if "get_impl_cls" in vars(cls))
    return owner.__module__ in _PLAIN_BACKENDS
