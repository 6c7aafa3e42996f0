# check: >=0.11
# breaks: >=0.13
import vllm.lora.models

assert hasattr(vllm.lora.models.LoRAModel, "from_lora_tensors")
