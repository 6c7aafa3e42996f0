"""vLLM gives a diffusion model a scheduler of its own, but only if no other is chosen."""

import pkgutil
from typing import Any

from ..._core.errors import UnsupportedError
from ..._core.probes import has_module, import_first, mentions
from ..._core.version import installed_label
from ..common.declaration import no_known_shape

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
    if not has_module(_MODULE):
        if mentions(import_first("vllm.config:VllmConfig.__post_init__"), "scheduler_cls"):
            raise no_known_shape("the choice of a diffusion model's scheduler")
        return None
    needed: type | None = import_first(f"{_MODULE}:DiffusionAsyncScheduler")
    if not vllm_config.scheduler_config.async_scheduling:
        needed = import_first(f"{_MODULE}:DiffusionScheduler", default=None)  # 0.31 has none
    return needed
