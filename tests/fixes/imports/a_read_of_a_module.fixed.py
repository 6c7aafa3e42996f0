# check: >=0.11
# breaks: >=0.11.1
import vllm.utils
from vllm_compat import moves

assert f"{moves.cdiv(7, 2)}" == "4"
