# run: check . --vllm 0.35.0
# file: a.py
from vllm.v1.core.sched.output import NewRequestData
from vllm_compat import adapt_call
adapt_call(NewRequestData)(req_id="a")  # call-mismatch >=0.35.0  # call-mismatch >=0.35.0  # call-mismatch >=0.35.0
