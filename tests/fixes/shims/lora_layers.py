# check: >=0.11
# breaks: >=0.20
import vllm.lora.utils
from vllm.lora.layers import RowParallelLinearWithLoRA


class Own(RowParallelLinearWithLoRA): ...


vllm.lora.utils._all_lora_classes.add(Own)
assert Own in vllm.lora.utils._all_lora_classes
