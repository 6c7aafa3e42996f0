"""Describe the KV cache of a model that has none of vLLM's attention layers."""

from collections.abc import Iterable
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UsageError
from ..._core.probes import import_first
from .field_groups import INTERFACE
from .specs import OWN_KV_CACHE

_MANAGERS = "vllm.v1.core.single_type_kv_cache_manager"


def describe_own_kv_cache(
    *,
    layers: int | Iterable[int | str],
    num_kv_heads: int,
    head_size: int,
    dtype: Any,
    block_size: int,
    sliding_window: int | None = None,
) -> dict[str, Any]:
    """Describe a KV cache by its sizes, for a model that has none of vLLM's attention layers.

    Return it from a worker's `get_kv_cache_spec`, in place of `FullAttentionSpec` and
    `SlidingWindowSpec`, which gave way to `KVCacheLayerConfig` in 0.35. From then vLLM calls
    `get_kv_cache_layer_configs`, and `WorkerBase` passes your answer on.

    `layers` is a count, or the layers' numbers or names. Layer 3 is named "layers.3.attn". The
    sizes are those of one rank. Join unlike layers' answers with `|`.

        class MyWorker(WorkerBase):
            def get_kv_cache_spec(self):
                sizes = {"num_kv_heads": 2, "head_size": 64, "dtype": torch.float16}
                sizes["block_size"] = self.cache_config.block_size
                full = describe_own_kv_cache(layers=[0, 2], **sizes)
                return full | describe_own_kv_cache(layers=[1, 3], **sizes, sliding_window=512)
    """
    sizes = {"num_kv_heads": num_kv_heads, "head_size": head_size, "block_size": block_size}
    for name, size in sizes.items():
        _check_size(name, size)
    if sliding_window is not None:
        _check_size("sliding_window", sliding_window)
    if not isinstance(dtype, import_first("torch:dtype")):
        raise UsageError(f"dtype must be a torch.dtype, and is {dtype!r}.")
    page = {**sizes, "dtype": dtype}
    describe = _layer_config if OWN_KV_CACHE.found() == "managers" else _spec
    return {name: describe(page, sliding_window) for name in _layer_names(layers)}


def _check_size(name: str, size: object) -> None:
    if not isinstance(size, int) or size < 1:
        raise UsageError(f"{name} must be a positive integer, and is {size!r}.")


def _layer_names(layers: int | Iterable[int | str]) -> list[str]:
    if isinstance(layers, int):
        _check_size("layers", layers)
        layers = range(layers)
    elif isinstance(layers, str):
        layers = [layers]
    names = [each if isinstance(each, str) else f"layers.{each}.attn" for each in layers]
    if len(set(names)) < len(names):
        raise UsageError(f"layers names a layer twice: {names}.")
    return names


def _spec(page: dict[str, Any], sliding_window: int | None) -> Any:
    if sliding_window is None:
        return resolve(f"{INTERFACE}:FullAttentionSpec")(**page)
    return resolve(f"{INTERFACE}:SlidingWindowSpec")(**page, sliding_window=sliding_window)


def _layer_config(page: dict[str, Any], sliding_window: int | None) -> Any:
    spec = resolve(f"{INTERFACE}:AttentionSpec")(**page)
    if sliding_window is None:
        return resolve(f"{_MANAGERS}:FullAttentionManager").layer_config(spec)
    manager = resolve(f"{_MANAGERS}:SlidingWindowManager")
    return manager.layer_config(spec, sliding_window=sliding_window)
