# check: >=0.11
# breaks: >=0.11.1
import vllm.utils

assert f"{vllm.utils.cdiv(7, 2)}" == "4"
