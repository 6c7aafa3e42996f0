"""What the configs and the layer say of a KV cache, apart from its tensor."""

from dataclasses import dataclass
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError, UsageError
from .specs import KV_CACHE_VIEW


@dataclass(frozen=True, kw_only=True)
class Layer:
    name: str
    backend: Any
    spec: Any
    """None if there is no KV cache config."""
    num_blocks: int | None
    block_size: int
    num_heads: int
    head_size: int
    value_size: int
    """0 for MLA, whose one latent vector serves as key and value."""
    cache_dtype: str


def describe(name: str, vllm_config: Any, kv_cache_config: Any) -> Layer:
    layers = vllm_config.compilation_config.static_forward_context
    if name not in layers:
        raise UsageError(
            f"{name!r} is no layer of vLLM's in this process. Only a worker knows the layers."
        )
    layer = layers[name]
    if target := getattr(layer, "kv_sharing_target_layer_name", None):
        return describe(target, vllm_config, kv_cache_config)
    if hasattr(layer, "get_state_shape"):
        raise UnsupportedError(
            f"{name} keeps states, and no keys or values. "
            "view_kv_cache() doesn't know the caches of state-space models."
        )
    spec = None if kv_cache_config is None else _spec_of(name, kv_cache_config)
    sizes = layer if spec is None else spec
    if not hasattr(sizes, "head_size"):
        raise UnsupportedError(f"Can't tell the sizes of {name}, a {type(layer).__name__}.")
    if spec is not None:
        KV_CACHE_VIEW.check(spec)
    value_size = getattr(sizes, "head_size_v", None) or sizes.head_size
    return Layer(
        name=name,
        backend=layer.get_attn_backend(),
        spec=spec,
        num_blocks=None if kv_cache_config is None else kv_cache_config.num_blocks,
        block_size=(vllm_config.cache_config if spec is None else spec).block_size,
        num_heads=getattr(sizes, "num_kv_heads", 1),
        head_size=sizes.head_size,
        value_size=0 if _is_latent(layer, spec) else value_size,
        cache_dtype=getattr(layer, "kv_cache_dtype", vllm_config.cache_config.cache_dtype),
    )


def _spec_of(name: str, kv_cache_config: Any) -> Any:
    KV_CACHE_VIEW.check(kv_cache_config)
    for group in kv_cache_config.kv_cache_groups:
        if name in group.layer_names:
            KV_CACHE_VIEW.check(group)
            holder = getattr(group, "kv_cache_spec", group)
            return holder.kv_cache_specs[name] if hasattr(holder, "kv_cache_specs") else holder
    raise UsageError(f"{name!r} is in no group of this kv_cache_config.")


def _is_latent(layer: Any, spec: Any) -> bool:
    if isinstance(spec, resolve("vllm.v1.kv_cache_interface:MLAAttentionSpec")):
        return True
    is_mla_layer = any(cls.__name__ == "MLAAttention" for cls in type(layer).__mro__)
    return is_mla_layer or bool(getattr(layer, "use_mla", False))
