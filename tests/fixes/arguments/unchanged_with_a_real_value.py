# check: >=0.11 --unsafe-fixes
# breaks: >=0.28
from vllm.config import CacheConfig

assert CacheConfig(calculate_kv_scales=True).calculate_kv_scales
