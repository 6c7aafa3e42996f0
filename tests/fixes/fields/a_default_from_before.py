# check: >=0.11
# breaks: <0.12
from vllm.config import ParallelConfig

assert ParallelConfig().prefill_context_parallel_size == 1
