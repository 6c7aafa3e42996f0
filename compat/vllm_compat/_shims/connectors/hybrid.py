"""The base class of a connector that handles several KV cache groups."""

import abc
from typing import TYPE_CHECKING, Any

from ..common.lookups import find
from .base import KVConnectorBase
from .specs import MODULE

if TYPE_CHECKING:
    from vllm.distributed.kv_transfer.kv_connector.v1.base import SupportsHMA
else:
    SupportsHMA = find(f"{MODULE}:SupportsHMA", default=abc.ABC)


class HybridKVConnectorBase(KVConnectorBase, SupportsHMA):
    """A `KVConnectorBase` that is also vLLM's `SupportsHMA`, which arrives in 0.11.1.

    Derive from it for a connector that handles several KV cache groups, as a model with sliding
    windows has. vLLM still decides whether there are several: before 0.13 any connector makes it
    use one, and before 0.22 it does so unless the user passes
    `--no-disable-hybrid-kv-cache-manager`.

        class MyConnector(HybridKVConnectorBase):  # with vLLM's abstract methods too
            def request_finished_all_groups(self, request, block_ids):
                for group, blocks in enumerate(block_ids):
                    self.store.save(group, blocks)
                return False, None  # the blocks may be freed now
    """

    _is_hybrid = True

    @abc.abstractmethod
    def request_finished_all_groups(
        self, request: Any, block_ids: tuple[list[int], ...]
    ) -> tuple[bool, dict[str, Any] | None]:
        """Called in place of `request_finished`, with the blocks of each KV cache group."""
