"""The connector. vLLM makes one for the scheduler and one for each worker."""

from typing import Any

import torch
from vllm.config import VllmConfig
from vllm.distributed import get_tensor_model_parallel_rank
from vllm.distributed.kv_transfer.kv_connector.v1.base import KVConnectorRole
from vllm.forward_context import ForwardContext
from vllm.v1.core.kv_cache_manager import KVCacheBlocks
from vllm.v1.core.sched.output import SchedulerOutput
from vllm.v1.kv_cache_interface import KVCacheConfig
from vllm.v1.request import Request

from vllm_compat import KVConnectorBase, view_kv_cache

from .limits import check_config, check_layers
from .mover import Mover
from .names import layout_file
from .plan import Plan
from .planner import Planner
from .store import Store


class DiskConnector(KVConnectorBase):
    # A lost save is only a later miss. From 0.27, vLLM would otherwise discard the token that a
    # preempted request has in flight, and in a tight cache that can repeat for ever.
    requires_kv_delivery = False

    def __init__(
        self, vllm_config: VllmConfig, role: KVConnectorRole, kv_cache_config: KVCacheConfig | None
    ) -> None:
        super().__init__(vllm_config, role, kv_cache_config)
        check_config(vllm_config)
        folder = vllm_config.kv_transfer_config.get_from_extra_config("folder", None)
        if not folder or not isinstance(folder, str):
            raise ValueError('The disk connector needs kv_connector_extra_config={"folder": PATH}.')
        self.store = Store(folder)
        self.model_folder = vllm_config.model_config.model
        if role == KVConnectorRole.SCHEDULER:
            self.planner = Planner(vllm_config, self.store)

    # The scheduler's hooks.

    def get_num_new_matched_tokens(
        self, request: Request, num_computed_tokens: int
    ) -> tuple[int, bool]:
        return self.planner.count_hits(request, num_computed_tokens), False

    def update_state_after_alloc(
        self, request: Request, blocks: KVCacheBlocks, num_external_tokens: int
    ) -> None:
        self.planner.admit(request, num_external_tokens)

    def build_connector_meta(self, scheduler_output: SchedulerOutput) -> Plan:
        return self.planner.plan(scheduler_output)

    def request_finished(self, request: Request, block_ids: list[int]) -> tuple[bool, None]:
        self.planner.forget(request)
        return False, None

    def reset_cache(self) -> bool:
        self.planner.retire("its cache was reset")
        return True

    # A worker's hooks.

    def register_kv_caches(self, kv_caches: dict[str, torch.Tensor]) -> None:
        config, rank = self._vllm_config, get_tensor_model_parallel_rank()
        check_layers(config)
        views = {
            name: view_kv_cache(
                cache=cache,
                layer_name=name,
                vllm_config=config,
                kv_cache_config=self._kv_cache_config,
            )
            for name, cache in kv_caches.items()
        }
        self.mover = Mover(self.store, views, rank, config.parallel_config.tensor_parallel_size)
        self.computed_layers: set[str] = set()
        self.store.write(layout_file(config, rank), self.mover.layout.encode())

    def start_load_kv(self, forward_context: ForwardContext, **kwargs: Any) -> None:
        if self._vllm_config.model_config.model != self.model_folder:
            raise RuntimeError("The disk connector doesn't support reloading another checkpoint.")
        for transfer in self._plan().loads:
            self.mover.load(transfer)

    def wait_for_layer_load(self, layer_name: str) -> None:
        """The loads are over before the model starts."""

    def save_kv_layer(
        self, layer_name: str, kv_layer: torch.Tensor, attn_metadata: Any, **kwargs: Any
    ) -> None:
        self.computed_layers.add(layer_name)

    def wait_for_save(self) -> None:
        computed, self.computed_layers = self.computed_layers, set()
        if computed >= self.mover.views.keys():  # vLLM also calls this when the model has failed
            for transfer in self._plan().saves:
                self.mover.save(transfer)

    def _plan(self) -> Plan:
        plan: Plan = self._get_connector_metadata()
        return plan
