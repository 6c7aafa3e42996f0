"""Which of the visible devices is a worker's."""

from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UsageError
from ..._core.probes import getattr_first, mentions
from ..common.declaration import no_known_shape
from .specs import DEVICE_INDEX

_SHARES_OUT_DEVICES = ("set_device_control_env_var", "set_assigned_physical_gpu_ids_for_dp_rank")


def worker_device_index(*, vllm_config: Any, local_rank: int) -> int:
    """The index for `torch.device`, from the `local_rank` that vLLM gave the worker.

    Use it in `init_device`, in place of the local rank itself. From 0.24 all devices stay visible
    to each data-parallel engine, so by the local rank every engine would use the first ones. There
    it also tells the platform which devices the engine has, as vLLM's workers do.

        index = worker_device_index(vllm_config=self.vllm_config, local_rank=self.local_rank)
    """
    if local_rank < 0:
        raise UsageError(f"local_rank can't be negative, and is {local_rank}.")
    DEVICE_INDEX.check_switches()
    parallel = vllm_config.parallel_config
    platform = resolve("vllm.platforms:current_platform")
    logical = local_rank
    if _sees_other_engines_devices(parallel, platform):
        logical = _after_earlier_engines(parallel, local_rank)
    if DEVICE_INDEX.found() == "narrowed":
        return logical
    if (assigned := parallel.assigned_physical_gpu_ids) is not None:
        resolve("vllm.platforms.interface:set_assigned_physical_gpu_ids")(assigned)
    try:
        return int(platform.logical_device_id_to_visible_device_id(logical))
    except IndexError:
        devices = assigned or f"those in {platform.device_control_env_var}"
        raise UsageError(
            f"The worker of local rank {local_rank} needs {logical + 1} devices, "
            f"and has only {devices}."
        ) from None


def _sees_other_engines_devices(parallel: Any, platform: Any) -> bool:
    """vLLM's launcher gives each data-parallel engine only its share, except on some GPUs."""
    if DEVICE_INDEX.found() == "assigned" and parallel.assigned_physical_gpu_ids is None:
        return True
    launch = resolve("vllm.v1.engine.utils:CoreEngineProcManager.__init__")
    exceptions = [test for test in ("is_cuda_alike", "is_xpu") if getattr(platform, test)()]
    if exceptions and not any(mentions(launch, name) for name in _SHARES_OUT_DEVICES):
        raise no_known_shape("the launcher of data-parallel engines")
    return any(mentions(launch, test) for test in exceptions)


def _after_earlier_engines(parallel: Any, local_rank: int) -> int:
    if hasattr(parallel, "get_local_gpu_index"):
        return int(parallel.get_local_gpu_index(local_rank))
    if (
        parallel.distributed_executor_backend in ("ray", "external_launcher")
        or parallel.data_parallel_backend == "ray"
        or parallel.nnodes_within_dp > 1
    ):
        return local_rank
    engine = parallel.data_parallel_rank_local
    if engine is None:
        engine = getattr_first(parallel, "data_parallel_index", "data_parallel_rank")
    return int(
        local_rank + engine * parallel.tensor_parallel_size * parallel.pipeline_parallel_size
    )
