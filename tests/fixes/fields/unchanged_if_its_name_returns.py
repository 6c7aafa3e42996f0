# check: >=0.20 --unsafe-fixes
# breaks: <0.20 or >=0.26,<0.32
from vllm.config import CacheConfig

assert CacheConfig().hash_block_size is None
