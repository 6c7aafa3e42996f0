# run: check . --vllm >=0.11
import vllm.envs as envs
from vllm.config import VllmConfig
from vllm.v1.core.sched.scheduler import Scheduler
from vllm.v1.request import RequestStatus

class Mine(Scheduler):
    def log(self):
        self.parallel_config.world_size, self.never_in_vllm
        return self.log_stats  # missing-attribute >=0.35

def read(config: "VllmConfig | None", anything):
    envs.VLLM_USE_V1  # missing-env-var >=0.11.1
    config.cache_config.blok_size  # missing-attribute >=0
    RequestStatus.NO_SUCH_STATUS  # missing-enum-member >=0
    return anything.lora_extra_vocab_size
