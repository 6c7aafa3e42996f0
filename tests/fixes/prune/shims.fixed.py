# check: >=0.20,<=0.35.0 --prune
# breaks: none
from vllm.config import CompilationConfig

from vllm.utils.math_utils import cdiv

from vllm.utils.math_utils import round_up
config = CompilationConfig(mode=2)
assert (cdiv(7, 2), round_up(5, 4), config.mode) == (4, 8, 2)
