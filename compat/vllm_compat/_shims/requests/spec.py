"""What `RequestTracker` bridges."""

from ..._core.probes import has_field, import_first
from ..declaration import Shape, Shim


def detect() -> str:
    cached = import_first("vllm.v1.core.sched.output:CachedRequestData")
    if has_field(cached, "resumed_from_preemption"):
        return "flags"
    return "ids" if has_field(cached, "resumed_req_ids") else "resent"


SHIM = Shim(
    name="requests",
    exports={"RequestTracker": "tracker", "TrackedRequest": "tracker"},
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
)
