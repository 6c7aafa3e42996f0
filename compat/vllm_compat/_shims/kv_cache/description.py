"""Describe a model's KV cache to the engine, by asking vLLM's own model runners."""

from types import SimpleNamespace
from typing import Any

from ..._bridges.resolving import resolve
from ..common.lookups import exists
from ..platform.model_runner import uses_v2_model_runner
from .specs import KV_CACHE_DESCRIPTION

_V1_RUNNER = "vllm.v1.worker.gpu_model_runner:GPUModelRunner"
_V2_HELPERS = "vllm.v1.worker.gpu.attn_utils"


def kv_cache_layers(*, vllm_config: Any) -> dict[str, Any]:
    """The loaded model's layers that own a KV cache, by name.

    Use it when you allocate the caches, in place of searching `static_forward_context` for vLLM's
    attention classes. A layer that shares another's cache is left out: bind it to that layer's
    tensor.

        layers = kv_cache_layers(vllm_config=vllm_config)
        sizes = {name: (layer.num_kv_heads, layer.head_size) for name, layer in layers.items()}
    """
    layers = vllm_config.compilation_config.static_forward_context
    return {name: layers[name] for name in describe_kv_cache(vllm_config=vllm_config)}


def describe_kv_cache(*, vllm_config: Any) -> dict[str, Any]:
    """A worker's answer to `get_kv_cache_spec` or, from 0.35, `get_kv_cache_layer_configs`.

    Use it for a loaded model of vLLM's layers, in place of building each layer's spec yourself. It
    asks this release's model runner. `WorkerBase` calls it for you, so call it only in a worker of
    another base. For a model without vLLM's attention layers, use `describe_own_kv_cache`.

        def get_kv_cache_spec(self):
            return describe_kv_cache(vllm_config=self.vllm_config)

        get_kv_cache_layer_configs = get_kv_cache_spec
    """
    if KV_CACHE_DESCRIPTION.found() == "config":
        return dict(resolve(f"{_V2_HELPERS}:get_kv_cache_layer_configs")(vllm_config))
    if _needs_the_v1_runner(vllm_config):
        return _as_the_v1_runner(vllm_config)
    specs = resolve(f"{_V2_HELPERS}:get_kv_cache_spec")(vllm_config)
    layers = vllm_config.compilation_config.static_forward_context
    # Until 0.22 that function doesn't know that a layer may use another's cache.
    return {
        name: spec
        for name, spec in specs.items()
        if not getattr(layers.get(name), "kv_sharing_target_layer_name", None)
    }


def _needs_the_v1_runner(vllm_config: Any) -> bool:
    """V1 is slow to import, and differs from V2 only in giving an encoder's engine no cache."""
    if not exists(_V2_HELPERS):
        return True
    return vllm_config.ec_transfer_config is not None and not uses_v2_model_runner(vllm_config)


def _as_the_v1_runner(vllm_config: Any) -> dict[str, Any]:
    """A real runner would allocate GPU buffers, so its method gets only what it reads."""
    runner = SimpleNamespace(vllm_config=vllm_config, shared_kv_cache_layers={})
    if KV_CACHE_DESCRIPTION.found() == "by_hand":
        model, dtype = vllm_config.model_config, vllm_config.cache_config.cache_dtype
        dtypes = {**resolve("vllm.utils:STR_DTYPE_TO_TORCH_DTYPE"), "auto": model.dtype}
        runner.kv_cache_dtype = dtypes[dtype]
        runner.attention_chunk_size = model.attention_chunk_size
        runner.speculative_config = vllm_config.speculative_config
    return dict(resolve(_V1_RUNNER).get_kv_cache_spec(runner))
