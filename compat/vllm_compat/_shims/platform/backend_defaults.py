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
    """Fill in the settings that the user left open. Call it in `check_and_update_config`.

    `scheduler_cls` serves when async scheduling is off, `async_scheduler_cls` when it is on.
    With only the first, async scheduling is turned off.
    """
    BACKEND_DEFAULTS.found()
    BACKEND_DEFAULTS.check_switches()
    parallel = vllm_config.parallel_config
    if worker_cls is not None and parallel.worker_cls == "auto":
        parallel.worker_cls = worker_cls
    set_default_scheduler(vllm_config, scheduler_cls, async_scheduler_cls)
    if block_size is not None:
        set_default_block_size(vllm_config, block_size)
