"""vLLM's connector class, with the members that this release lacks."""

from typing import TYPE_CHECKING, Any

from ..._bridges.resolving import resolve
from .specs import KV_CONNECTOR, UPSTREAM

if TYPE_CHECKING:
    from vllm.distributed.kv_transfer.kv_connector.v1.base import KVConnectorBase_V1 as Upstream
else:
    Upstream = resolve(UPSTREAM)


class _LaterHooks:
    """It comes after vLLM's class among the bases, so vLLM's own members win."""

    _connector_metadata: Any

    def has_connector_metadata(self) -> bool:
        return self._connector_metadata is not None

    def get_block_ids_with_load_errors(self) -> set[int]:
        return set()

    def on_new_request(self, request: Any) -> None:
        """Called once for each request, before any other hook gets it."""

    def on_kv_cache_ready(self) -> None:
        """Called once, after the caches are registered and before the first step."""

    def handle_preemptions(self, kv_connector_metadata: Any) -> None:
        """Called at each step, before it overwrites any block."""

    def finish_forward(self) -> None:
        """Called at each step, once the model no longer reads the cache."""


class Completed(Upstream, _LaterHooks):
    def __init__(self, vllm_config: Any, role: Any, kv_cache_config: Any = None) -> None:
        if KV_CONNECTOR.found() == "no_config":
            super().__init__(vllm_config, role)
            self._kv_transfer_config = vllm_config.kv_transfer_config
            self._kv_cache_config = kv_cache_config
        else:
            super().__init__(vllm_config, role, kv_cache_config)


def is_called_by_vllm(hook: str) -> bool:
    return hasattr(Upstream, hook)


def overrides(connector: object, hook: str) -> bool:
    return getattr(type(connector), hook, None) is not getattr(Completed, hook, None)
