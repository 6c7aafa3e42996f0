"""A backend's scheduler, unless the user or the model has one of its own."""

import logging
import pkgutil
from typing import Any

from ..._core.probes import module_exists

_LOGGER = logging.getLogger("vllm.compat")  # below vLLM's, to share its handlers
_DIFFUSION = "vllm.v1.core.sched.diffusion_scheduler"
# What scheduler_cls holds when the user chose nothing. 0.11.0 fills in its own classes.
_UNCHOSEN = (
    None,
    "vllm.core.scheduler.Scheduler",
    "vllm.v1.core.sched.scheduler.Scheduler",
    "vllm.v1.core.sched.async_scheduler.AsyncScheduler",
)


def set_default_scheduler(
    vllm_config: Any, sync_cls: str | type | None, async_cls: str | type | None
) -> None:
    scheduling = vllm_config.scheduler_config
    if scheduling.scheduler_cls not in _UNCHOSEN:
        return
    if sync_cls is not None and async_cls is None:
        # vLLM turns async scheduling on by itself, and would then run its own scheduler.
        scheduling.async_scheduling = False
    chosen = async_cls if scheduling.async_scheduling else sync_cls
    if chosen is None:
        return
    if _needs_a_diffusion_scheduler(vllm_config) and not _is_for_diffusion(chosen):
        _LOGGER.warning("A diffusion model needs vLLM's scheduler for it, so %s is unused.", chosen)
        return
    scheduling.scheduler_cls = chosen


def _needs_a_diffusion_scheduler(vllm_config: Any) -> bool:
    """vLLM picks one after the platform's hook, and only if the choice is still open."""
    if getattr(vllm_config, "diffusion_config", None) is None or not module_exists(_DIFFUSION):
        return False
    if vllm_config.scheduler_config.async_scheduling:
        return True
    return hasattr(pkgutil.resolve_name(_DIFFUSION), "DiffusionScheduler")  # 0.31 has none


def _is_for_diffusion(scheduler: str | type) -> bool:
    cls = pkgutil.resolve_name(scheduler) if isinstance(scheduler, str) else scheduler
    return any(base.__module__ == _DIFFUSION for base in cls.__mro__)
