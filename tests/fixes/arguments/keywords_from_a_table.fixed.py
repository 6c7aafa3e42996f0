# check: >=0.15
# breaks: ==0.11.0 or >=0.34
from vllm.v1.core.sched.output import CachedRequestData, SchedulerOutput
from vllm_compat import adapt_call


def the_usual():
    return {
        "free_encoder_mm_hashes": [],
        "scheduled_spec_decode_tokens": {},
        "scheduled_encoder_inputs": {},
        "num_common_prefix_blocks": [0],
    }


step = adapt_call(SchedulerOutput)(
    scheduled_new_reqs=[],
    scheduled_cached_reqs=CachedRequestData.make_empty(),
    num_scheduled_tokens={},
    total_num_scheduled_tokens=0,
    finished_req_ids={"a"},
    **the_usual(),
)
assert step.finished_req_ids == {"a"}
