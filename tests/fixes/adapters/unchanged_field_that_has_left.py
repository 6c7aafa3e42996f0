# check: >=0.11
# breaks: >=0.12
from vllm.config import LoRAConfig

from vllm_compat import get_field

get_field(LoRAConfig(), "lora_extra_vocab_size", default=0)
get_field(LoRAConfig(), "lora_extra_vocab_size")
