# check: >=0.11
# breaks: >=0.28
from vllm.config import CacheConfig

from vllm_compat import adapt_call

adapt_call(CacheConfig)(calculate_kv_scales=True)
