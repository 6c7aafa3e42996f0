# check: >=0.11 --unsafe-fixes
# breaks: >=0.12
from vllm.config import LoRAConfig

assert LoRAConfig().lora_extra_vocab_size == 256
