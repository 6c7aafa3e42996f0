"""Find the axes of a tensor that a runner gave to a connector."""

from typing import Any

from ..._core.errors import UnsupportedError
from ..._core.probes import import_first
from .specs import KV_CACHE_VIEW
from .view import KVCacheView
from .view_layer import describe
from .view_shapes import match


def view_kv_cache(
    *, cache: Any, layer_name: str, vllm_config: Any, kv_cache_config: Any
) -> KVCacheView:
    """A view of one attention layer's cache, in a worker.

    Use it in a KV connector's `register_kv_caches`, in place of guessing the axes from the tensor's
    shape. That differs by attention backend, and changed in 0.23, 0.26 and 0.29. On 0.11.0
    `kv_cache_config` may be None. What it can't tell, such as the cache of a state-space layer,
    raises `UnsupportedError`.

        configs = {"vllm_config": vllm_config, "kv_cache_config": kv_cache_config}
        views = {
            name: view_kv_cache(cache=cache, layer_name=name, **configs)
            for name, cache in kv_caches.items()
        }
    """
    KV_CACHE_VIEW.found()
    layer = describe(layer_name, vllm_config, kv_cache_config)
    if not isinstance(cache, import_first("torch:Tensor")):
        raise UnsupportedError(
            f"The KV cache of {layer_name} is a {type(cache).__name__}, and not one tensor."
        )
    return KVCacheView(cache, layer, match(cache, layer))
