"""A backend's scheduler, unless the user has chosen one."""

from typing import Any

from .diffusion import refuse_missing_diffusion
from .engine_arguments import engine_arguments

_FILLED_IN_BY_VLLM = (
    "vllm.core.scheduler.Scheduler",
    "vllm.v1.core.sched.scheduler.Scheduler",
    "vllm.v1.core.sched.async_scheduler.AsyncScheduler",
)


def set_default_scheduler(
    vllm_config: Any, sync_cls: str | type | None, async_cls: str | type | None
) -> None:
    scheduling = vllm_config.scheduler_config
    if sync_cls is None and async_cls is None:
        return
    if (users := _users_scheduler(vllm_config)) is not None:
        scheduling.scheduler_cls = users
        return
    if async_cls is None:
        # vLLM turns async scheduling on by itself, and would then run its own scheduler.
        scheduling.async_scheduling = False
    chosen = async_cls if scheduling.async_scheduling else sync_cls
    if chosen is not None:
        refuse_missing_diffusion(chosen, vllm_config)
        scheduling.scheduler_cls = chosen


def _users_scheduler(vllm_config: Any) -> Any:
    scheduling = vllm_config.scheduler_config
    has_default_class = getattr(type(scheduling), "scheduler_cls", None) in _FILLED_IN_BY_VLLM
    if not has_default_class or scheduling.scheduler_cls not in _FILLED_IN_BY_VLLM:
        return scheduling.scheduler_cls
    # 0.11.0 fills in its own classes, and under async scheduling does so over the user's.
    asked_for = getattr(engine_arguments(vllm_config), "scheduler_cls", None)
    return None if asked_for in _FILLED_IN_BY_VLLM else asked_for
