# run: check . --vllm >=0.19,<0.24
from vllm.v1.core.sched.scheduler import Scheduler

class Mine(Scheduler):
    def __init__(  # override-mismatch >=0.20,<0.24
        self, vllm_config, kv_cache_config, structured_output_manager, block_size,
        mm_registry=None, include_finished_set=False, log_stats=False,
    ):
        super().__init__(  # shifted-argument >=0.20,<0.24
            vllm_config, kv_cache_config, structured_output_manager, block_size, mm_registry
        )

class Open(Scheduler):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
