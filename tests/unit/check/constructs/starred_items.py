from vllm.config import CacheConfig
from vllm.utils import kept

def read(cache: CacheConfig, others):
    (cache, 1)[0].swap_space
    # No finding: the places or the keywords aren't known.
    (*others, cache)[1].swap_space
    _, *cache = others
    cache.swap_space
    kept(**dict(others, b=1))
