from vllm.config import CacheConfig, VllmConfig
from other import Special

def narrows(value, holder):
    if isinstance(value, CacheConfig):
        value.swap_space
    isinstance(value, CacheConfig) and value.swap_space
    value.swap_space if isinstance(value, CacheConfig) else 0
    if unknown and isinstance(value, CacheConfig):
        value.swap_space
    if not isinstance(value, CacheConfig):
        return
    value.swap_space

def asserts(value):
    assert isinstance(value, CacheConfig)
    value.swap_space

class Mine(CacheConfig):
    pass

def keeps_the_subclass(value: Mine):
    if isinstance(value, CacheConfig):
        value.swap_space

def comes_back(value: CacheConfig, config: VllmConfig):
    if isinstance(value, Special):
        value.swap_space
    if isinstance(config.cache_config, Special):
        config.cache_config.swap_space
    # Only from here on is the class known again.
    value.swap_space
    config.cache_config.swap_space

# No finding:
def either(value: CacheConfig):
    if isinstance(value, Special) or isinstance(value, Mine):
        value.swap_space

def outside(value):
    if isinstance(value, CacheConfig):
        pass
    else:
        value.swap_space
    value.swap_space
