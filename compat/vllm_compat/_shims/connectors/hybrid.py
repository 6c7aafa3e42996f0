"""The base class of a connector that handles several KV cache groups."""

import abc
from typing import TYPE_CHECKING, Any

from ..._core.probes import import_first
from .base import KVConnectorBase
from .specs import MODULE

if TYPE_CHECKING:
    from vllm.distributed.kv_transfer.kv_connector.v1.base import SupportsHMA
else:
    SupportsHMA = import_first(f"{MODULE}:SupportsHMA", default=abc.ABC)


class HybridKVConnectorBase(KVConnectorBase, SupportsHMA):
    """A connector that is vLLM's `SupportsHMA`, where there is one."""

    _is_hybrid = True

    @abc.abstractmethod
    def request_finished_all_groups(
        self, request: Any, block_ids: tuple[list[int], ...]
    ) -> tuple[bool, dict[str, Any] | None]:
        """Called in place of `request_finished`, with the blocks of each KV cache group."""
