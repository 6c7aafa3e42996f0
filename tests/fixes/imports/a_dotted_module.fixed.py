# check: >=0.11 --unsafe-fixes
# breaks: >=0.13
from vllm_compat import moves

assert hasattr(moves.LoRAModel, "from_lora_tensors")
