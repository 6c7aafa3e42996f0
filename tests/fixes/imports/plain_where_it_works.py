# check: >=0.15
# breaks: >=0.11.1
from vllm.lora.request import LoRARequest; from vllm.utils import cdiv, round_up

assert cdiv(7, 2) + round_up(5, 4) == 12
