import vllm.utils
from vllm.config import CacheConfig
from vllm_compat import vllm_version_is

def read(caches: list[CacheConfig], nested: list[list[CacheConfig]], each: CacheConfig):
    [each.swap_space for each in caches]
    {each.swap_space for each in caches}
    {each.swap_space: 1 for each in caches}
    {1: each.swap_space for each in caches}
    sum(each.swap_space for each in caches)
    [each.swap_space for row in nested for each in row]
    [1 for each in caches if each.swap_space]
    [each.swap_space for each in caches if vllm_version_is("2.0")]
    [1 for _ in vllm.utils.never]
    [each for each in caches][0].swap_space
    [each.swap_space for each in unknown if isinstance(each, CacheConfig)]
    # No finding: it is another `each`.
    [each.swap_space for each in unknown]
    # And this is the parameter again.
    each.swap_space
