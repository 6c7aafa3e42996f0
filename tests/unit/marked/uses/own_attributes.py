# run: check . --vllm >=0.11
from vllm.config import VllmConfig
from vllm.v1.core.sched.scheduler import Scheduler

def prepare(config: VllmConfig):
    config.lora_config.lora_extra_vocab_size = 0  # dead-patch >=0.12
    config.cache_config.my_flag = True
    return config.lora_config.lora_extra_vocab_size, config.cache_config.my_flag  # missing-attribute >=0.12

class Mine(Scheduler):
    def set_up(self):
        self.log_stats = True
        return self.log_stats
