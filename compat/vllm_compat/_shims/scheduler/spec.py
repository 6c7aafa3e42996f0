"""What `Scheduler` bridges."""

from ..._core.probes import import_first
from ..._core.signatures import Parameters
from ..declaration import BaseClass, Compared, PlainSpelling, Shape, Shim, no_known_shape
from ..features import Feature

_RELAYED = {"__init__": ("block_size", "hash_block_size"), "schedule": ("throttle_prefills",)}
# The parameters of `__init__` and `schedule` that show each shape, the newest first.
_MARKS = {
    "collect_stats": ("collect_stats", "block_size", "hash_block_size", "throttle_prefills"),
    "throttle_prefills": ("log_stats", "block_size", "hash_block_size", "throttle_prefills"),
    "hash_block_size": ("log_stats", "block_size", "hash_block_size"),
    "block_size": ("log_stats", "block_size"),
    "no_block_size": ("log_stats",),
}


def detect() -> str:
    scheduler = import_first("vllm.v1.core.sched.scheduler:Scheduler")
    taken = Parameters.of(scheduler).names | Parameters.of(scheduler.schedule).names
    for key, names in _MARKS.items():
        if taken.issuperset(("vllm_config", "kv_cache_config", *names)):
            return key
    raise no_known_shape("Scheduler")


SHIM = Shim(
    name="scheduler",
    exports={"Scheduler": "base", "AsyncScheduler": "base"},
    upstream=(
        "vllm.v1.core.sched.scheduler:Scheduler.__init__",
        "vllm.v1.core.sched.scheduler:Scheduler.schedule",
        "vllm.v1.core.sched.scheduler:Scheduler.log_stats",
        "vllm.v1.core.sched.scheduler:Scheduler.collect_stats",
    ),
    remedy="Derive from vllm_compat.Scheduler or vllm_compat.AsyncScheduler.",
    detect=detect,
    shapes=(
        Shape("no_block_size", "<0.11.1", "bridged", "no `block_size`"),
        Shape("block_size", ">=0.11.1,<0.20", "bridged", "no `hash_block_size`"),
        Shape("hash_block_size", ">=0.20,<0.24", "bridged", "no `throttle_prefills`"),
        Shape("throttle_prefills", ">=0.24,<0.35", "bridged", "`log_stats`"),
        Shape("collect_stats", ">=0.35", "native", "`collect_stats`"),
    ),
    plain=(
        PlainSpelling(">=0.11.1,<0.20", "Derive from vLLM's Scheduler, and take block_size."),
        PlainSpelling(">=0.20,<0.24", "Derive from vLLM's Scheduler, and take hash_block_size."),
        PlainSpelling(
            ">=0.24,<0.35", "Derive from vLLM's Scheduler; schedule() takes throttle_prefills."
        ),
        PlainSpelling(">=0.35", "Derive from vLLM's Scheduler, and take collect_stats."),
    ),
    compared=(
        Compared(Feature.HYBRID),
        Compared(Feature.DIFFUSION, releases=">=0.31", refused=">=0.31"),
        Compared(Feature.SYNC_SCHEDULING),
        Compared(Feature.ASYNC_SCHEDULING),
        Compared(Feature.PIPELINE_PARALLEL),
        Compared(Feature.DATA_PARALLEL),
        Compared(Feature.CONTEXT_PARALLEL),
        Compared(Feature.SPECULATIVE),
        Compared(Feature.RUNNER_V1, releases="<0.34"),
        Compared(Feature.RUNNER_V2, releases=">=0.12"),
    ),
    bases=(
        BaseClass(
            "Scheduler",
            "vllm.v1.core.sched.scheduler:Scheduler",
            adapted=("__init__", "schedule", "log_stats", "collect_stats"),
            relayed=_RELAYED,
        ),
        BaseClass(
            "AsyncScheduler",
            "vllm.v1.core.sched.async_scheduler:AsyncScheduler",
            adapted=("__init__", "schedule", "log_stats", "collect_stats"),
            relayed=_RELAYED,
        ),
    ),
)
