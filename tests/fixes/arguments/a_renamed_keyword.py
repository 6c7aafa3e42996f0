# check: >=0.11
# breaks: <0.11.1
from vllm.config import CompilationConfig

from vllm_compat import get_field

assert get_field(CompilationConfig(mode=2), "mode") == 2
