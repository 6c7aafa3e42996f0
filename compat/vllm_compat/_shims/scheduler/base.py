"""Scheduler base classes that adapt a subclass written for any release."""

from typing import TYPE_CHECKING, Any

from ..._core.probes import import_first
from ..._core.relay import Arguments, Relay
from .spec import SHIM

if TYPE_CHECKING:
    from vllm.v1.core.sched.async_scheduler import AsyncScheduler as _UpstreamAsync
    from vllm.v1.core.sched.output import SchedulerOutput
    from vllm.v1.core.sched.scheduler import Scheduler as _Upstream
else:
    _Upstream = import_first("vllm.v1.core.sched.scheduler:Scheduler")
    _UpstreamAsync = import_first("vllm.v1.core.sched.async_scheduler:AsyncScheduler")


def _block_size(arguments: Arguments) -> int:
    """What the scheduler of 0.11.0, which takes no block size, computes for itself."""
    config = arguments["vllm_config"]
    return int(config.cache_config.block_size * config.parallel_config.decode_context_parallel_size)


def _hash_block_size(arguments: Arguments) -> int:
    return arguments.get("block_size") or _block_size(arguments)


_CONSTRUCTOR = Relay(
    _Upstream.__init__,
    subject="Scheduler.__init__",
    order=(
        *("vllm_config", "kv_cache_config", "structured_output_manager", "block_size"),
        *("hash_block_size", "mm_registry", "include_finished_set", "collect_stats"),
    ),
    renamed={"collect_stats": "log_stats"},
    emulated={"block_size": _block_size, "hash_block_size": _hash_block_size},
    releases={"block_size": ">=0.11.1", "hash_block_size": ">=0.20"},
)
_SCHEDULE = Relay(
    _Upstream.schedule,
    subject="Scheduler.schedule",
    order=("throttle_prefills",),
    # It only delays prefills, so an override that does its own scheduling may ignore it.
    hints=("throttle_prefills",),
    emulated={"throttle_prefills": lambda _: False},
    releases={"throttle_prefills": ">=0.24"},
)
_NUM_SCHEDULE_ARGUMENTS = len(_SCHEDULE.upstream.positional)
_STATS = _CONSTRUCTOR.spell("collect_stats")
_running_schedule = _SCHEDULE.running
SHIM.found()


class Scheduler(_Upstream):
    """vLLM's scheduler, for subclasses whose `__init__` and `schedule` fit some other release."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for name, relay in (("__init__", _CONSTRUCTOR), ("schedule", _SCHEDULE)):
            method = getattr(cls, name)  # may come from a mixin
            if method is not vars(Scheduler)[name] and not relay.has_wrapped(method):
                setattr(cls, name, relay.wrap(method))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        _, arguments = _CONSTRUCTOR.collect(self, args, kwargs)
        super().__init__(**arguments)

    def schedule(self, *args: Any, **kwargs: Any) -> "SchedulerOutput":
        if not kwargs and len(args) <= _NUM_SCHEDULE_ARGUMENTS and _running_schedule() is None:
            return super().schedule(*args)
        _, arguments = _SCHEDULE.collect(self, args, kwargs)
        return super().schedule(**arguments)


setattr(
    Scheduler,
    "log_stats" if _STATS == "collect_stats" else "collect_stats",
    property(lambda self: getattr(self, _STATS), lambda self, on: setattr(self, _STATS, on)),
)


class AsyncScheduler(Scheduler, _UpstreamAsync):
    """The same for vLLM's asynchronous scheduler."""
