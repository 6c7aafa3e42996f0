"""Fill in a backend's own classes and block size, where the user chose none."""

from typing import Any

from .spec import SHIM

# What scheduler_cls holds when the user chose nothing. 0.11.0 fills in its own classes.
_UNCHOSEN_SCHEDULERS = (
    None,
    "vllm.core.scheduler.Scheduler",
    "vllm.v1.core.sched.scheduler.Scheduler",
    "vllm.v1.core.sched.async_scheduler.AsyncScheduler",
)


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
    parallel, scheduling = vllm_config.parallel_config, vllm_config.scheduler_config
    if worker_cls is not None and parallel.worker_cls == "auto":
        parallel.worker_cls = worker_cls

    if scheduling.scheduler_cls in _UNCHOSEN_SCHEDULERS:
        if scheduler_cls is not None and async_scheduler_cls is None:
            # vLLM turns async scheduling on by itself, and would then run its own scheduler.
            scheduling.async_scheduling = False
        chosen = async_scheduler_cls if scheduling.async_scheduling else scheduler_cls
        if chosen is not None:
            scheduling.scheduler_cls = chosen

    cache = vllm_config.cache_config
    has_flag = SHIM.found() == "flag"
    is_open = not cache.user_specified_block_size if has_flag else cache.block_size is None
    if block_size is not None and is_open:
        cache.block_size = block_size
        if has_flag:  # or vLLM picks another size once the model is loaded
            cache.user_specified_block_size = True
