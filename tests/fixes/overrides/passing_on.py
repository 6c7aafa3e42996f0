# check: >=0.11
# breaks: >=0.14
import types

from vllm.lora.worker_manager import WorkerLoRAManager

from vllm_compat import has_parameter

seen = []
takes_config = has_parameter(WorkerLoRAManager.create_lora_manager, "vllm_config")


class Counting(WorkerLoRAManager):
    def create_lora_manager(self, model):
        try:
            return super().create_lora_manager(model)
        except Exception as error:  # there is no model, so see how far it came
            seen.append(error.__traceback__)


manager = object.__new__(Counting)
getattr(manager, "create_" + "lora_manager")("model", *["config"][:takes_config])
frames = []
while seen[0]:
    frames.append(seen[0].tb_frame.f_locals)
    seen[0] = seen[0].tb_next
assert any(each.get("vllm_config") == "config" for each in frames) == takes_config
