"""Call the connector's hooks for the layers that don't do so themselves."""

from typing import Any

from ..._core.probes import mentions


class LayerHooks:
    def __init__(self, connector: Any, vllm_config: Any, kv_caches: dict[str, Any]) -> None:
        layers = vllm_config.compilation_config.static_forward_context
        self._connector = connector
        self._caches = {
            name: cache
            for name, cache in kv_caches.items()
            if name not in layers or _skips_the_connector(layers[name])
        }

    def before_model(self) -> None:
        for name in self._caches:
            self._connector.wait_for_layer_load(name)

    def after_model(self, attn_metadata: Any) -> None:
        for name, cache in self._caches.items():
            own = attn_metadata.get(name) if isinstance(attn_metadata, dict) else attn_metadata
            self._connector.save_kv_layer(name, cache, own)


def _skips_the_connector(layer: Any) -> bool:
    """The hooks are in vLLM's attention op, which a layer may go around on a plain platform.

    `Attention` does until 0.15, and `MLAAttention` always. Each then fetches its own metadata.
    """
    if not getattr(layer, "use_direct_call", False):
        return False
    forwards = [
        vars(cls)["forward"]
        for cls in type(layer).__mro__
        if "forward" in vars(cls) and cls.__module__.startswith("vllm.")
    ]
    return not forwards or mentions(forwards[-1], "get_forward_context")
