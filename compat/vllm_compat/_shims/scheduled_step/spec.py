"""What `StepTracker` bridges."""

from ..declaration import Compared, Shape, Shim
from ..features import Feature
from ..requests import spec as requests
from .records import RECORDS


def detect() -> str:
    return requests.detect()


SHIM = Shim(
    name="scheduled_step",
    exports={"StepTracker": "tracker", "ScheduledStep": "step", "ScheduledRequest": "step"},
    upstream=(
        "vllm.v1.core.sched.output:CachedRequestData.resumed_from_preemption",
        "vllm.v1.core.sched.output:CachedRequestData.resumed_req_ids",
    ),
    remedy="If you need no tokens, read scheduler output through vllm_compat.StepTracker.",
    detect=detect,
    shapes=(
        Shape("flags", "<0.11.1", "bridged", "a flag marks a resumed request"),
        Shape("ids", ">=0.11.1,<0.34", "bridged", "a set does, or runner V2 gets it as new"),
        Shape("resent", ">=0.34", "bridged", "it always comes as new"),
    ),
    compared=(
        Compared(Feature.ASYNC_SCHEDULING),
        Compared(Feature.SLIDING_WINDOW),
        Compared(Feature.CHUNKED_ATTENTION),
        Compared(Feature.STATE_SPACE),
        Compared(Feature.PROMPT_EMBEDDINGS),
        Compared(Feature.SPECULATIVE),
        Compared(Feature.RUNNER_V1, "<0.34"),
        Compared(Feature.RUNNER_V2, ">=0.12"),
        Compared(Feature.PREEMPTED_IDS, refused="<0.12"),
    ),
    records=RECORDS,
)
