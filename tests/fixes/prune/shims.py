# check: >=0.20,<=0.35.0 --prune
# breaks: none
from vllm.config import CompilationConfig

from vllm_compat import adapt_call, get_field, resolve
from vllm_compat.moves import cdiv

round_up = resolve("vllm.utils:round_up")
config = adapt_call(CompilationConfig)(mode=2)
assert (cdiv(7, 2), round_up(5, 4), get_field(config, "level")) == (4, 8, 2)
