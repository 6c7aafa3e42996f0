"""What `build_scheduler_output` and the builders of its parts bridge."""

from ..._core.probes import has_field, import_first
from ..declaration import Compared, Shape, Shim
from ..features import Feature


def detect() -> str:
    records = import_first("vllm.v1.core.sched.output")
    if has_field(records.SchedulerOutput, "grammar_bitmask"):
        return "grammar"
    return "two_runners" if has_field(records.CachedRequestData, "resumed_req_ids") else "only_v2"


SHIM = Shim(
    name="step_builders",
    exports={
        "build_scheduler_output": "step",
        "build_new_request_data": "requests",
        "build_cached_request_data": "requests",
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
    detect=detect,
    shapes=(
        Shape("grammar", "<0.11.1", "bridged", "a step holds the grammar's mask"),
        Shape("two_runners", ">=0.11.1,<0.34", "bridged", "fields for each model runner"),
        Shape("only_v2", ">=0.34", "bridged", "`prefill_token_ids` is required"),
    ),
    compared=(
        Compared(Feature.RUNNER_V1, "<0.34"),
        Compared(Feature.RUNNER_V2, ">=0.12"),
        Compared(Feature.SLIDING_WINDOW),
        Compared(Feature.POOLING),
        Compared(Feature.SPECULATIVE),
        Compared(Feature.PROMPT_EMBEDDINGS),
    ),
)
