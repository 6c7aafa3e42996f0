# check: >=0.11
# breaks: <0.12
from vllm.config import ParallelConfig

from vllm_compat import set_field

set_field(ParallelConfig(), "prefill_context_parallel_size", 1)
set_field(ParallelConfig(), "prefill_context_parallel_size", 2)
