"""Hand each layer its KV cache tensor."""

import math
from typing import Any

from .specs import KV_CACHE_BINDING


def bind_kv_cache(*, layer: Any, cache: Any) -> None:
    """Give a layer its cache, as vLLM's model runners do.

    Use it in a runner of your own, in place of assigning to `layer.kv_cache`. That is a list before
    0.19, and from 0.27 a layer may have a method for it. A state-space layer takes its states, or
    int8 pages of the shape [blocks, 1, 1, page size].

        cache = torch.zeros(2, num_blocks, block_size, layer.num_kv_heads, layer.head_size)
        bind_kv_cache(layer=layer, cache=cache)
    """
    shape = KV_CACHE_BINDING.found()
    KV_CACHE_BINDING.check_switches()
    is_states = isinstance(cache, list | tuple)
    if shape == "method" and not is_states and hasattr(layer, "bind_kv_cache"):
        layer.bind_kv_cache(cache)
        return
    if not is_states and hasattr(layer, "get_state_shape") and _is_pages(cache):
        cache = _states_in(cache, layer)
    layer.kv_cache = [cache] if shape == "list" else cache


def _is_pages(cache: Any) -> bool:
    return bool(cache.dim() == 4 and cache.shape[1:3] == (1, 1) and cache.element_size() == 1)


def _states_in(pages: Any, layer: Any) -> tuple[Any, ...]:
    """Views of the layer's states, which lie one after another at the start of each page."""
    rest, states = pages[:, 0, 0], []
    for shape, dtype in zip(layer.get_state_shape(), layer.get_state_dtype(), strict=True):
        size = math.prod(shape) * dtype.itemsize
        states.append(rest[:, :size].view(dtype).unflatten(1, shape))
        rest = rest[:, size:]
    return tuple(states)
