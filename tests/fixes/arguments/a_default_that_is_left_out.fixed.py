# check: >=0.11
# breaks: >=0.28
from vllm.config import CacheConfig

assert CacheConfig(block_size=32).block_size == 32
