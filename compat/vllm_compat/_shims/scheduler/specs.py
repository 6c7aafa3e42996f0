"""What the scheduler's shims bridge."""

from ..._bridges.resolving import resolve
from ..._core.probes import has_field
from ..._core.signatures import Parameters
from ..common.declaration import BaseClass, PlainSpelling, Shape, Shim, no_known_shape
from ..common.understanding import Record, Switches
from . import builder_fields

_RELAYED = {"__init__": ("block_size", "hash_block_size"), "schedule": ("throttle_prefills",)}
# The parameters of `__init__` and `schedule` that show each shape, the newest first.
_MARKS = {
    "collect_stats": ("collect_stats", "block_size", "hash_block_size", "throttle_prefills"),
    "throttle_prefills": ("log_stats", "block_size", "hash_block_size", "throttle_prefills"),
    "hash_block_size": ("log_stats", "block_size", "hash_block_size"),
    "block_size": ("log_stats", "block_size"),
    "no_block_size": ("log_stats",),
}


def _detect_scheduler() -> str:
    scheduler = resolve("vllm.v1.core.sched.scheduler:Scheduler")
    taken = Parameters.of(scheduler).names | Parameters.of(scheduler.schedule).names
    for key, names in _MARKS.items():
        if taken.issuperset(("vllm_config", "kv_cache_config", *names)):
            return key
    raise no_known_shape("Scheduler")


SCHEDULER = Shim(
    name="scheduler",
    exports={"Scheduler": "base", "AsyncScheduler": "base"},
    upstream=(
        "vllm.v1.core.sched.scheduler:Scheduler.__init__",
        "vllm.v1.core.sched.scheduler:Scheduler.schedule",
        "vllm.v1.core.sched.scheduler:Scheduler.log_stats",
        "vllm.v1.core.sched.scheduler:Scheduler.collect_stats",
    ),
    remedy="Derive from vllm_compat.Scheduler or vllm_compat.AsyncScheduler.",
    detect=_detect_scheduler,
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


def _detect_cached_tokens() -> str:
    output = resolve("vllm.v1.engine:EngineCoreOutput")
    if has_field(output, "prefill_stats"):
        return "stats"
    if not has_field(output, "num_cached_tokens"):
        raise no_known_shape("an output's count of cached tokens")
    return "two_counters" if has_field(output, "num_external_computed_tokens") else "one_counter"


CACHED_TOKENS = Shim(
    name="cached_tokens",
    exports={
        "record_cached_tokens": "cached_tokens",
        "cached_tokens": "cached_tokens",
        "CachedTokens": "cached_tokens",
        "take_cached_token_fields": "cached_tokens",
    },
    upstream=(
        "vllm.v1.request:Request.num_cached_tokens",
        "vllm.v1.request:Request.num_external_computed_tokens",
        "vllm.v1.request:Request.prefill_stats",
        "vllm.v1.request:Request.take_prefill_stats",
        "vllm.v1.metrics.stats:PrefillStats",
    ),
    remedy=(
        "Use vllm_compat.record_cached_tokens(), cached_tokens() and take_cached_token_fields()."
    ),
    detect=_detect_cached_tokens,
    shapes=(
        Shape("one_counter", "<0.16", "bridged", "`num_cached_tokens`"),
        Shape("two_counters", ">=0.16,<0.20", "bridged", "and `num_external_computed_tokens`"),
        Shape("stats", ">=0.20", "bridged", "`PrefillStats`"),
    ),
    records=(
        Record(
            "vllm.v1.metrics.stats:PrefillStats",
            read=("num_prompt_tokens", "num_cached_tokens", "num_external_cached_tokens"),
            # vLLM's own `set` and `finalize` derive these, and the output carries them.
            passed_on=(
                *("num_local_cached_tokens", "num_computed_tokens"),
                "num_cache_creation_tokens",
            ),
        ),
    ),
)


def _detect_step_builders() -> str:
    module = "vllm.v1.core.sched.output"
    if has_field(resolve(f"{module}:SchedulerOutput"), "grammar_bitmask"):
        return "grammar"
    if has_field(resolve(f"{module}:CachedRequestData"), "resumed_req_ids"):
        return "two_runners"
    if has_field(resolve(f"{module}:NewRequestData"), "prefill_token_ids"):
        return "only_v2"
    raise no_known_shape("the scheduler's step")


STEP_BUILDERS = Shim(
    name="step_builders",
    exports={
        "build_scheduler_output": "step_builder",
        "build_new_request_data": "request_builders",
        "build_cached_request_data": "request_builders",
    },
    upstream=(
        "vllm.v1.core.sched.output:SchedulerOutput",
        "vllm.v1.core.sched.output:NewRequestData",
        "vllm.v1.core.sched.output:CachedRequestData",
    ),
    remedy=(
        "Build a step with vllm_compat.build_scheduler_output(), build_new_request_data() and "
        "build_cached_request_data()."
    ),
    builds={
        "build_scheduler_output": "vllm.v1.core.sched.output:SchedulerOutput",
        "build_new_request_data": "vllm.v1.core.sched.output:NewRequestData",
    },
    detect=_detect_step_builders,
    shapes=(
        Shape("grammar", "<0.11.1", "bridged", "a step holds the grammar's mask"),
        Shape("two_runners", ">=0.11.1,<0.34", "bridged", "fields for each model runner"),
        Shape("only_v2", ">=0.34", "bridged", "`prefill_token_ids` is required"),
    ),
    records=builder_fields.RECORDS,
    switches=Switches(
        stands_in_for=(
            "vllm.v1.core.sched.output",
            "vllm.v1.core.sched.scheduler:Scheduler.schedule",
            "vllm.v1.core.sched.scheduler:Scheduler._make_cached_request_data",
        ),
    ),
)


def detect_resumption() -> str:
    """The probe of the shims that follow the scheduler's steps."""
    cached = resolve("vllm.v1.core.sched.output:CachedRequestData")
    if has_field(cached, "resumed_from_preemption"):
        return "flags"
    if has_field(cached, "resumed_req_ids"):
        return "ids"
    if has_field(resolve("vllm.v1.core.sched.output:NewRequestData"), "prefill_token_ids"):
        return "resent"
    raise no_known_shape("the scheduler's way to resume a request")
