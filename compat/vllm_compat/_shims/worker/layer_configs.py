"""Turn the answer of `get_kv_cache_spec` into the one that 0.35 asks for."""

import dataclasses
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError
from ..._core.version import installed_label
from ..kv_cache.description import describe_kv_cache
from ..kv_cache.field_groups import INTERFACE
from .specs import WORKER

_PLAIN_SPECS = ("AttentionSpec", "MLAAttentionSpec")


def with_specs(specs: dict[str, Any], vllm_config: Any) -> dict[str, Any]:
    """A spec now describes only the page. Which blocks to keep is still the layer's to say."""
    layers = describe_kv_cache(vllm_config=vllm_config)
    return {name: _layer_config(name, spec, layers.get(name)) for name, spec in specs.items()}


def _layer_config(name: str, spec: Any, layers_own: Any) -> Any:
    if isinstance(spec, resolve(f"{INTERFACE}:KVCacheLayerConfig")):
        return spec
    if layers_own is not None:
        states = resolve(f"{INTERFACE}:MambaSpec")
        if isinstance(spec, states) == isinstance(layers_own.spec, states):
            WORKER.check(layers_own)
            return dataclasses.replace(layers_own, spec=spec)
    elif type(spec) in [resolve(f"{INTERFACE}:{name}") for name in _PLAIN_SPECS]:
        # The backend has its own model code, and these specs have no window.
        WORKER.check(spec)
        manager = resolve("vllm.v1.core.single_type_kv_cache_manager:FullAttentionManager")
        return manager.layer_config(spec)
    raise UnsupportedError(
        f"get_kv_cache_spec gives {name} a {type(spec).__name__}, which doesn't tell "
        f"{installed_label()} how to manage its blocks. Override get_kv_cache_layer_configs."
    )
