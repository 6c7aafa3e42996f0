"""vLLM gives a diffusion model a scheduler of its own, but only if no other is chosen."""

import pkgutil
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError
from ..._core.probes import mentions
from ..._core.version import installed_label
from ..common.declaration import no_known_shape
from ..common.lookups import find

_MODULE = "vllm.v1.core.sched.diffusion_scheduler"


def refuse_missing_diffusion(scheduler: str | type, vllm_config: Any) -> None:
    needed = _needed_base(vllm_config)
    if needed is None:
        return
    cls = pkgutil.resolve_name(scheduler) if isinstance(scheduler, str) else scheduler
    if not issubclass(cls, needed):
        raise UnsupportedError(
            f"{cls.__name__} can't schedule diffusion models, for which "
            f"{installed_label()} has its own scheduler. Add {_MODULE}.{needed.__name__} "
            "as the last of its bases."
        )


def _needed_base(vllm_config: Any) -> type | None:
    if getattr(vllm_config, "diffusion_config", None) is None:
        return None
    needed: type | None = find(f"{_MODULE}:DiffusionAsyncScheduler")
    if needed is None:
        if mentions(resolve("vllm.config:VllmConfig.__post_init__"), "scheduler_cls"):
            raise no_known_shape("the choice of a diffusion model's scheduler")
        return None
    if not vllm_config.scheduler_config.async_scheduling:
        needed = find(f"{_MODULE}:DiffusionScheduler")  # 0.31 has none
    return needed
