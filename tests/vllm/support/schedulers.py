"""Schedulers as backends write them, for one release each. Only the import is ours."""

import os

from vllm.multimodal import MULTIMODAL_REGISTRY

from torch_backend.platform import TorchPlatform
from vllm_compat import AsyncScheduler, Scheduler, set_backend_defaults

from .engine import record, start


def report(scheduler, level, **received):
    record(
        "scheduler",
        level=level,
        cls=type(scheduler).__name__,
        block_size=scheduler.block_size,
        stats=[scheduler.log_stats, scheduler.collect_stats],
        received=received,
    )


def written_for_0_19_1(base):
    class Old(base):
        def __init__(
            self,
            vllm_config,
            kv_cache_config,
            structured_output_manager,
            block_size,
            mm_registry=MULTIMODAL_REGISTRY,
            include_finished_set=False,
            log_stats=False,
        ):
            super().__init__(
                vllm_config,
                kv_cache_config,
                structured_output_manager,
                block_size,
                mm_registry,
                include_finished_set,
                log_stats,
            )
            report(self, "old", block_size=block_size, stats=log_stats)

        def schedule(self):
            record("step", level="old")
            return super().schedule()

    return Old


def written_for_0_35_0(base):
    class New(base):
        def __init__(
            self,
            vllm_config,
            kv_cache_config,
            structured_output_manager,
            block_size,
            hash_block_size=None,
            mm_registry=MULTIMODAL_REGISTRY,
            include_finished_set=False,
            collect_stats=False,
        ):
            super().__init__(
                vllm_config,
                kv_cache_config,
                structured_output_manager,
                block_size,
                hash_block_size,
                mm_registry,
                include_finished_set,
                collect_stats=collect_stats,
            )
            report(self, "new", block_size=block_size, stats=collect_stats)

        def schedule(self, throttle_prefills=False):
            record("step", level="new")
            return super().schedule(throttle_prefills)

    return New


class OldSync(written_for_0_19_1(Scheduler)): ...


class OldAsync(written_for_0_19_1(AsyncScheduler)): ...


class NewSync(written_for_0_35_0(Scheduler)): ...


class NewAsync(written_for_0_35_0(AsyncScheduler)): ...


class NewOnOld(written_for_0_35_0(OldSync)): ...


class OldOnOld(written_for_0_19_1(OldSync)): ...


class OldOnNew(written_for_0_19_1(NewSync)): ...


def choose_in_platform_hook(cls):
    """Choose the scheduler as a backend does, which is the only way that 0.11.0 honours."""

    original = TorchPlatform.check_and_update_config

    def hook(_, config):
        set_backend_defaults(config, scheduler_cls=cls, async_scheduler_cls=cls)
        original(config)

    TorchPlatform.check_and_update_config = classmethod(hook)


def start_and_capture(models):
    """A real engine in this process, and the arguments that it gave its scheduler."""
    os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
    given = {}

    class Capturing(Scheduler):
        def __init__(self, *args, **kwargs):
            given.update(kwargs)
            super().__init__(*args, **kwargs)

    return start(models.path("qwen3"), scheduler_cls=Capturing, async_scheduling=False), given
