# check: >=0.11
# breaks: >=0.20
import vllm.lora.utils
from vllm.lora.layers import RowParallelLinearWithLoRA
from vllm_compat import register_lora_classes


class Own(RowParallelLinearWithLoRA): ...


register_lora_classes(Own)
assert Own in vllm.lora.utils._all_lora_classes
