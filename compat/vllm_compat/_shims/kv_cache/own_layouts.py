"""The KV cache layouts of a worker that has no attention backend to ask."""

from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError
from ..._core.version import installed_label
from .specs import OWN_KV_CACHE


def default_kv_cache_layouts() -> list[str]:
    """The answer to `get_supported_kv_cache_layouts` of a worker that has no preference.

    Use it in a worker that has no attention backend and doesn't derive from `WorkerBase`, which
    gives this answer itself. The engine asks from 0.29, and vLLM's own worker raises if it finds no
    backend. On an earlier release the call raises `UnsupportedError`.

        def get_supported_kv_cache_layouts(self):
            return default_kv_cache_layouts()
    """
    if OWN_KV_CACHE.found() == "specs":
        raise UnsupportedError(
            f"A worker names no KV cache layouts in {installed_label()}. Call "
            "default_kv_cache_layouts only in get_supported_kv_cache_layouts."
        )
    supported = resolve("vllm.v1.attention.backends.utils:get_supported_kv_cache_layouts")
    return [layout.name for layout in supported([])]


def has_attention_backend(vllm_config: Any) -> bool:
    """Whether vLLM finds one to ask: a layer's or, without layers, the platform's."""
    layer = resolve("vllm.model_executor.layers.attention_layer_base:AttentionLayerBase")
    if resolve("vllm.config:get_layers_from_vllm_config")(vllm_config, layer):
        return True
    platforms = resolve("vllm.platforms")
    selector = platforms.current_platform.get_attn_backend_cls
    return (
        getattr(selector, "__func__", None) is not platforms.Platform.get_attn_backend_cls.__func__
    )
