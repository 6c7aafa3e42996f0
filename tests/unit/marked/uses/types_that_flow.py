# run: check . --vllm >=0.11
from vllm.config import VllmConfig
from vllm.v1.core.sched.async_scheduler import AsyncScheduler
from vllm.v1.worker.worker_base import WorkerBase

class Runner:
    def __init__(self, vllm_config):
        self.config = vllm_config

    @property
    def lora(self):
        return self.config.lora_config

    def update(self, configs: list[VllmConfig]):
        self.lora.lora_extra_vocab_size  # missing-attribute >=0.12
        for _, each in enumerate(configs):
            if each.lora_config.lora_extra_vocab_size:  # missing-attribute >=0.12
                each.lora_config.lora_extra_vocab_size = 0  # dead-patch >=0.12

class Timing:
    def schedule(self): ...  # override-mismatch >=0.24

class Timed(Timing, AsyncScheduler): ...

class Worker(WorkerBase):  # abstract-method >=0.35
    def get_kv_cache_spec(self): ...  # dead-override >=0.35
