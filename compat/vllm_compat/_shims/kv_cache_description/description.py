"""Describe a model's KV cache to the engine, and hand each layer its tensor."""

from typing import Any

from ..._core.errors import UnsupportedError
from ..._core.probes import import_first
from ..._core.version import installed_label
from .spec import SHIM


def kv_cache_layers(*, vllm_config: Any) -> dict[str, Any]:
    """The loaded model's layers that own a KV cache, by name."""
    layers = vllm_config.compilation_config.static_forward_context
    return {name: layers[name] for name in describe_kv_cache(vllm_config=vllm_config)}


def describe_kv_cache(*, vllm_config: Any) -> dict[str, Any]:
    """A worker's answer to `get_kv_cache_spec` or, from 0.35, `get_kv_cache_layer_configs`."""
    base = import_first("vllm.model_executor.layers.attention_layer_base:AttentionLayerBase")
    if SHIM.found() == "config":
        # vLLM's own function also lets the attention backend customise each layer's entry.
        describe_all = import_first("vllm.v1.worker.gpu.attn_utils:get_kv_cache_layer_configs")
        return dict(describe_all(vllm_config))

    asks_layers = SHIM.found() == "spec"
    specs = {}
    for name, layer in vllm_config.compilation_config.static_forward_context.items():
        if not isinstance(layer, base) or getattr(layer, "kv_sharing_target_layer_name", None):
            continue
        spec = layer.get_kv_cache_spec(vllm_config) if asks_layers else _spec(layer, vllm_config)
        if spec is not None:
            specs[name] = spec
    return specs


def _spec(layer: Any, vllm_config: Any) -> Any:
    """The spec of a layer of 0.11.0, which can't describe itself."""
    attn_type = getattr(layer, "attn_type", None)
    if attn_type in ("encoder", "encoder_only"):
        return None
    chunked = import_first("vllm.attention.layers.chunked_local_attention:ChunkedLocalAttention")
    if attn_type != "decoder" or layer.use_mla or isinstance(layer, chunked):
        raise UnsupportedError(
            f"Can't describe the KV cache of {type(layer).__name__} on {installed_label()}: only "
            "full and sliding-window attention are covered. Layers describe themselves in "
            "vLLM >=0.11.1."
        )
    cache = vllm_config.cache_config
    dtypes = import_first("vllm.utils:STR_DTYPE_TO_TORCH_DTYPE")
    is_auto = cache.cache_dtype == "auto"
    shape = {
        "block_size": cache.block_size,
        "num_kv_heads": layer.num_kv_heads,
        "head_size": layer.head_size,
        "dtype": vllm_config.model_config.dtype if is_auto else dtypes[cache.cache_dtype],
    }
    specs = import_first("vllm.v1.kv_cache_interface")
    if layer.sliding_window is None:
        return specs.FullAttentionSpec(**shape)
    return specs.SlidingWindowSpec(**shape, sliding_window=layer.sliding_window)
