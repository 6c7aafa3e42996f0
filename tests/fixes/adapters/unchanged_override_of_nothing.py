# check: >=0.11
# breaks: >=0.18
from vllm.v1.worker.worker_base import WorkerBase

from vllm_compat import adapt_override


class Worker(WorkerBase):
    @adapt_override
    def initialize_cache(self, num_gpu_blocks, num_cpu_blocks): ...
