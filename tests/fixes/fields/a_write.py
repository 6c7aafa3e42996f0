# check: >=0.11
# breaks: >=0.11.1
from vllm.config import CompilationConfig

from vllm_compat import get_field

config = CompilationConfig()
config.level = (
    2  # once
)
assert get_field(config, "mode") == 2
