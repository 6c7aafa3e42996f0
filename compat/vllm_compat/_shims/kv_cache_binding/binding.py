"""Hand each layer its KV cache tensor."""

from typing import Any

from .spec import SHIM


def bind_kv_cache(*, layer: Any, cache: Any) -> None:
    """Make `cache` the `kv_cache` argument that this layer's attention implementation receives."""
    layer.kv_cache = [cache] if SHIM.found() == "list" else cache
