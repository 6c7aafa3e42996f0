"""The scheduler's side: finds the hits, and says which blocks to load and save."""

from dataclasses import dataclass
from functools import cached_property

from vllm.config import VllmConfig
from vllm.logger import init_logger
from vllm.v1.core.sched.output import SchedulerOutput
from vllm.v1.request import Request

from vllm_compat import ScheduledRequest, StepTracker

from .checkpoint import Checkpoint
from .limits import must_be_computed
from .names import block_file, block_keys, layout_file, model_key
from .plan import Plan, Transfer
from .store import Store

logger = init_logger("vllm.disk_connector")


@dataclass
class Admitted:
    keys: list[str]
    num_tokens_to_load: int


class Planner:
    def __init__(self, config: VllmConfig, store: Store) -> None:
        self.config, self.store = config, store
        self.block_size = config.cache_config.block_size
        self.checkpoint, self.is_retired = Checkpoint(config), False
        self.model = model_key(config)
        self.steps = StepTracker()
        self.admitted: dict[str, Admitted] = {}

    @cached_property
    def layouts(self) -> list[str]:
        """One for each worker, which wrote it down when it got its caches."""
        layouts = []
        for rank in range(self.config.parallel_config.tensor_parallel_size):
            name = layout_file(self.config, rank)
            layout = self.store.read(name)
            if layout is None:
                raise RuntimeError(
                    f"Worker {rank} left no layout in {self.store.folder}. All of an engine's "
                    "processes must share that folder, and no two engines an engine_id."
                )
            self.store.remove(name)
            layouts.append(layout.decode())
        return layouts

    def count_hits(self, request: Request, num_computed_tokens: int) -> int:
        """How many further tokens are on disk, whole and for every worker."""
        layouts = self.layouts
        if not self.config.kv_transfer_config.is_kv_consumer:
            return 0
        if must_be_computed(request) or num_computed_tokens % self.block_size:
            return 0
        keys = block_keys(request, self.model, self.block_size) if self._knows_the_weights() else []
        end = (request.num_tokens - 1) // self.block_size  # the model must run the last token
        num_tokens = 0
        for key in keys[num_computed_tokens // self.block_size : end]:
            if any(self.store.read(block_file(layout, key)) is None for layout in layouts):
                break
            num_tokens += self.block_size
        return num_tokens

    def admit(self, request: Request, num_tokens_to_load: int) -> None:
        keys = block_keys(request, self.model, self.block_size)
        self.admitted[request.request_id] = Admitted(keys, num_tokens_to_load)

    def plan(self, scheduler_output: SchedulerOutput) -> Plan:
        step, plan = self.steps.update(scheduler_output=scheduler_output), Plan()
        for request in step.requests:
            start = request.num_computed_tokens
            if request.status != "running":
                num_tokens = self.admitted[request.req_id].num_tokens_to_load
                plan.loads += self._transfers(request, start - num_tokens, start)
            if self.config.kv_transfer_config.is_kv_producer:
                plan.saves += self._transfers(request, start, start + request.num_scheduled_tokens)
        if plan.saves and not self._knows_the_weights():
            plan.saves = []
        return plan

    def forget(self, request: Request) -> None:
        self.admitted.pop(request.request_id, None)

    def retire(self, reason: str) -> None:
        """The engine may now have other weights than those in the keys."""
        if not self.is_retired:
            logger.warning("The disk connector serves and saves no more blocks: %s.", reason)
        self.is_retired = True

    def _knows_the_weights(self) -> bool:
        if not self.is_retired and self.checkpoint.has_changed():
            self.retire("the model's files have changed")
        return not self.is_retired

    def _transfers(self, request: ScheduledRequest, start: int, end: int) -> list[Transfer]:
        """The prompt's blocks whose last token is in this range."""
        keys, [block_ids] = self.admitted[request.req_id].keys, request.block_ids
        places = range(start // self.block_size, min(end // self.block_size, len(keys)))
        return [Transfer(keys[place], block_ids[place]) for place in places]
