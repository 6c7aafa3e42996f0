# check: >=0.11 --unsafe-fixes
# breaks: >=0.13
import vllm.lora.models

assert hasattr(vllm.lora.models.LoRAModel, "from_lora_tensors")
