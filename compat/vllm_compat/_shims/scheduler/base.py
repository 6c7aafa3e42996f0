"""Scheduler base classes that adapt a subclass written for any release."""

from typing import TYPE_CHECKING, Any

from ..._bridges.overrides import adapt_drifted_overrides
from ..._bridges.parameters import bridge_of
from ..._bridges.relay.dispatch import Relay, override_of
from ..._bridges.relay.slots import Arguments
from ..._bridges.resolving import resolve
from ..platform.diffusion import refuse_missing_diffusion
from .specs import SCHEDULER

if TYPE_CHECKING:
    from vllm.v1.core.sched.async_scheduler import AsyncScheduler as _UpstreamAsync
    from vllm.v1.core.sched.output import SchedulerOutput
    from vllm.v1.core.sched.scheduler import Scheduler as _Upstream
else:
    _Upstream = resolve("vllm.v1.core.sched.scheduler:Scheduler")
    _UpstreamAsync = resolve("vllm.v1.core.sched.async_scheduler:AsyncScheduler")


def _block_size(arguments: Arguments) -> int:
    """What the scheduler of 0.11.0, which takes no block size, computes for itself."""
    config = arguments["vllm_config"]
    return int(config.cache_config.block_size * config.parallel_config.decode_context_parallel_size)


def _hash_block_size(arguments: Arguments) -> int:
    """The size of the blocks that the engine hashes, where it doesn't tell the scheduler."""
    if SCHEDULER.found() == "no_block_size":  # context parallelism doesn't widen them there
        return int(arguments["vllm_config"].cache_config.block_size)
    return arguments.get("block_size") or _block_size(arguments)


_CONSTRUCTOR = Relay(
    _Upstream,
    "__init__",
    is_shared=True,
    subject="Scheduler.__init__",
    order=(
        *("vllm_config", "kv_cache_config", "structured_output_manager", "block_size"),
        *("hash_block_size", "mm_registry", "include_finished_set", "collect_stats"),
    ),
    renamed={"collect_stats": "log_stats"},
    emulated={"block_size": _block_size, "hash_block_size": _hash_block_size},
    releases={"block_size": ">=0.11.1", "hash_block_size": ">=0.20"},
    bridge=bridge_of(_Upstream.__mro__, "__init__"),
)
_SCHEDULE = Relay(
    _Upstream,
    "schedule",
    is_shared=True,
    subject="Scheduler.schedule",
    order=("throttle_prefills",),
    # It only delays prefills, so an override that does its own scheduling may ignore it.
    hints=("throttle_prefills",),
    assumed={"throttle_prefills": False},
    releases={"throttle_prefills": ">=0.24"},
    bridge=bridge_of(_Upstream.__mro__, "schedule"),
)
_NUM_SCHEDULE_ARGUMENTS = len(_SCHEDULE.upstream.positional)
_STATS = _CONSTRUCTOR.bridge.spell("collect_stats")
_schedule_slot = _SCHEDULE.slot
SCHEDULER.found()


class Scheduler(_Upstream):
    """vLLM's scheduler, for subclasses whose `__init__` and `schedule` fit some other release.

    Derive from it in place of vLLM's class, and keep the signatures that you wrote. The constructor
    gained `block_size` in 0.11.1 and `hash_block_size` in 0.20, and `schedule` gained
    `throttle_prefills` in 0.24. Arguments that you don't declare go around your method to vLLM's,
    and the two sizes are supplied where vLLM passes none. `log_stats`, which is `collect_stats`
    from 0.35, has both names. Choose your class with `set_backend_defaults`.

        class MyScheduler(Scheduler):
            def __init__(self, vllm_config, block_size, hash_block_size):
                super().__init__(
                    vllm_config=vllm_config, block_size=block_size, hash_block_size=hash_block_size
                )
                self.hashes_per_block = block_size // hash_block_size
                self.step_sizes = []

            def schedule(self):
                step = super().schedule()
                self.step_sizes.append(step.total_num_scheduled_tokens)
                return step
    """

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for relay in (_CONSTRUCTOR, _SCHEDULE):
            method = getattr(cls, relay.method)  # may come from a mixin
            if _needs_wrapping(method, relay):
                parent = getattr(super(cls, cls), relay.method)
                override = relay.wrap(method, below=Scheduler, parent=parent)
                setattr(cls, relay.method, override.adapted)
        adapt_drifted_overrides(cls)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        arguments = _CONSTRUCTOR.collect(self, args, kwargs)
        refuse_missing_diffusion(type(self), arguments.get("vllm_config"))
        super().__init__(**arguments)

    def schedule(self, *args: Any, **kwargs: Any) -> "SchedulerOutput":
        """vLLM's method. It takes `throttle_prefills=False` on every release."""
        call = _schedule_slot.call
        if call is not None and call.owner is self:
            return call.override.forward(self, *args, **kwargs)
        if len(args) <= _NUM_SCHEDULE_ARGUMENTS and _SCHEDULE.upstream.names.issuperset(kwargs):
            return super().schedule(*args, **kwargs)
        return super().schedule(**_SCHEDULE.collect(self, args, kwargs))


def _needs_wrapping(method: Any, relay: Relay) -> bool:
    if method is vars(Scheduler)[relay.method]:
        return False
    override = override_of(method)
    return override is None or override.relay.slot is not relay.slot


setattr(
    Scheduler,
    "log_stats" if _STATS == "collect_stats" else "collect_stats",
    property(lambda self: getattr(self, _STATS), lambda self, on: setattr(self, _STATS, on)),
)


class AsyncScheduler(Scheduler, _UpstreamAsync):
    """vLLM's asynchronous scheduler, which adapts its subclasses as `Scheduler` does.

    Use it in place of vLLM's class, as the last base of the class that you give
    `set_backend_defaults` as `async_scheduler_cls`. One subclass of `Scheduler` then serves both
    kinds of scheduling.

        class MyAsyncScheduler(MyScheduler, AsyncScheduler):
            pass
    """
