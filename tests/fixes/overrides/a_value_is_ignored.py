# check: >=0.11 --unsafe-fixes
# breaks: >=0.14
from vllm.lora.worker_manager import WorkerLoRAManager

from vllm_compat import has_parameter


class Own(WorkerLoRAManager):
    def create_lora_manager(self, model):
        return model


takes_config = has_parameter(WorkerLoRAManager.create_lora_manager, "vllm_config")
create = getattr(object.__new__(Own), "create_" + "lora_manager")
assert create("model", *["config"][:takes_config]) == "model"
