"""Fill in a backend's own classes and block size, where the user chose none."""

from typing import Any

from .block_size import set_default_block_size
from .scheduler_choice import set_default_scheduler
from .specs import BACKEND_DEFAULTS


def set_backend_defaults(
    vllm_config: Any,
    *,
    worker_cls: str | None = None,
    scheduler_cls: str | type | None = None,
    async_scheduler_cls: str | type | None = None,
    block_size: int | None = None,
) -> None:
    """Fill in a backend's classes and block size, where the user left them open.

    Use it in your platform's `check_and_update_config`, in place of assigning to the config. How to
    tell the user's choice from vLLM's default differs by release: from 0.18 vLLM replaces a block
    size that the user didn't set, and under async scheduling 0.11.0 overwrites the user's
    scheduler.

    `scheduler_cls` serves when async scheduling is off, `async_scheduler_cls` when it is on. With
    only the first, async scheduling is turned off. A hybrid model's block size may become a
    multiple of yours.

        from vllm.platforms.interface import Platform

        class MyPlatform(Platform):
            @classmethod
            def check_and_update_config(cls, vllm_config):
                set_backend_defaults(
                    vllm_config,
                    worker_cls="my_backend.worker.MyWorker",
                    scheduler_cls="my_backend.scheduler.MyScheduler",
                    block_size=32,
                )
    """
    BACKEND_DEFAULTS.found()
    BACKEND_DEFAULTS.check_switches()
    parallel = vllm_config.parallel_config
    if worker_cls is not None and parallel.worker_cls == "auto":
        parallel.worker_cls = worker_cls
    set_default_scheduler(vllm_config, scheduler_cls, async_scheduler_cls)
    if block_size is not None:
        set_default_block_size(vllm_config, block_size)
