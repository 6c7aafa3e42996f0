import other
from vllm.calls import run
from vllm_compat import adapt_call

adapt_call(run)(batch=1)

# No finding: the adapter renames the argument, or may.
adapt_call(run, renamed={"batch": "inputs"})(batch=1)
adapt_call(run, **other.options)(batch=1)

# file: vllm/calls.py
def run(batch): ...  # vLLM <2
def run(inputs): ...  # vLLM >=2
