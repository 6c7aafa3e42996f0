# run: check . --vllm >=0.11
import vllm.lora.utils
from vllm.model_executor.custom_op import CustomOp
from vllm.model_executor.layers.activation import SiluAndMul

class Mine(SiluAndMul): ...

OPS = {
    "SiluAndMul": Mine,
    "SiluAndMulClamp": Mine,  # dead-registration >=0
}
for name, op in OPS.items():
    CustomOp.register_oot(op, name=name)
vllm.lora.utils._all_lora_classes.add(Mine)  # changed-shape >=0.20
