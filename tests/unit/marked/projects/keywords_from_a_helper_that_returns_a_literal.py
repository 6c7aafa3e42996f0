# run: check . --vllm 0.35.0
# file: a.py
from vllm.v1.core.sched.output import SchedulerOutput, CachedRequestData
def extra():
    return {"free_encoder_mm_hashes": [], "scheduled_spec_decode_tokens": {}, "scheduled_encoder_inputs": {}, "num_common_prefix_blocks": []}
def f():
    return SchedulerOutput(scheduled_new_reqs=[], scheduled_cached_reqs=CachedRequestData.make_empty(), num_scheduled_tokens={}, total_num_scheduled_tokens=0, finished_req_ids=set(), **extra())  # call-mismatch >=0.35.0
