# check: >=0.11
# breaks: none
from vllm.config import CacheConfig, CompilationConfig

from vllm_compat import adapt_call

adapt_call(CacheConfig)(calculate_kv_scales=False)
adapt_call(CompilationConfig)(level=2)
adapt_call(CacheConfig, hints=["mine"], neutral={"other": 0})(mine=1, other=0)
