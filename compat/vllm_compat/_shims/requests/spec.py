"""What `RequestTracker` bridges."""

from ..._core.probes import has_field, import_first
from ..declaration import Compared, Shape, Shim
from ..features import Feature


def detect() -> str:
    cached = import_first("vllm.v1.core.sched.output:CachedRequestData")
    if has_field(cached, "resumed_from_preemption"):
        return "flags"
    return "ids" if has_field(cached, "resumed_req_ids") else "resent"


SHIM = Shim(
    name="requests",
    exports={"RequestTracker": "tracker", "TrackedRequest": "request"},
    upstream=(
        "vllm.v1.core.sched.output:CachedRequestData.resumed_from_preemption",
        "vllm.v1.core.sched.output:CachedRequestData.resumed_req_ids",
    ),
    remedy="Read scheduler output through vllm_compat.RequestTracker.",
    detect=detect,
    shapes=(
        Shape("flags", "<0.11.1", "bridged", "`resumed_from_preemption`"),
        Shape("ids", ">=0.11.1,<0.34", "bridged", "`resumed_req_ids`, or resent under V2"),
        Shape("resent", ">=0.34", "bridged", "a resumed request is resent as new"),
    ),
    compared=(
        Compared(Feature.SYNC_SCHEDULING),
        Compared(Feature.ASYNC_SCHEDULING),
        Compared(Feature.SLIDING_WINDOW),
        Compared(Feature.HYBRID),
        Compared(Feature.POOLING),
        Compared(Feature.PIPELINE_PARALLEL),
        Compared(Feature.ASYNC_PIPELINE, ">=0.16"),
        Compared(Feature.SPECULATIVE),
        Compared(Feature.ASYNC_SPECULATIVE, ">=0.11.1"),
        Compared(Feature.SPECULATIVE_PIPELINE, refused=">=0.11"),
        Compared(Feature.ASYNC_SPECULATIVE_PIPELINE, ">=0.16"),
        Compared(Feature.STRUCTURED_OUTPUT, ">=0.14"),
        Compared(Feature.PROMPT_EMBEDDINGS),
        Compared(Feature.RUNNER_V1, "<0.34"),
        Compared(Feature.RUNNER_V2, ">=0.12"),
    ),
)
