"""The scheduler, written against vLLM 0.19.1's signatures. Only its base class is ours."""

from vllm.config import VllmConfig
from vllm.logger import init_logger
from vllm.multimodal import MULTIMODAL_REGISTRY, MultiModalRegistry
from vllm.v1.core.sched.output import SchedulerOutput
from vllm.v1.kv_cache_interface import KVCacheConfig
from vllm.v1.structured_output import StructuredOutputManager

from vllm_compat import AsyncScheduler, Scheduler

from .limits import refuse

logger = init_logger("vllm.torch_backend")


class TorchScheduler(Scheduler):
    def __init__(
        self,
        vllm_config: VllmConfig,
        kv_cache_config: KVCacheConfig,
        structured_output_manager: StructuredOutputManager,
        block_size: int,
        mm_registry: MultiModalRegistry = MULTIMODAL_REGISTRY,
        include_finished_set: bool = False,
        log_stats: bool = False,
    ) -> None:
        # The runner reads one block table per request.
        refuse({"several KV cache groups": len(kv_cache_config.kv_cache_groups) > 1})
        super().__init__(
            vllm_config,
            kv_cache_config,
            structured_output_manager,
            block_size,
            mm_registry,
            include_finished_set,
            log_stats,
        )
        logger.info("%s schedules blocks of %d tokens", type(self).__name__, block_size)

    def schedule(self) -> SchedulerOutput:
        step = super().schedule()
        logger.debug("Tokens in this step: %s", step.num_scheduled_tokens)
        return step


class AsyncTorchScheduler(TorchScheduler, AsyncScheduler):
    """The same, scheduling each step while the one before it runs."""
