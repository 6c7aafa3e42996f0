from collections.abc import Iterable, Sequence
from typing import Annotated, ClassVar, List, Optional, Union
import vllm.config
from vllm.config import CacheConfig
from vllm.engine import Engine

def plain(a: CacheConfig, /, b: "CacheConfig", *, c: vllm.config.CacheConfig):
    a.swap_space
    b.swap_space
    c.swap_space

def optional(a: CacheConfig | None, b: Optional[CacheConfig], c: Annotated[CacheConfig, 1]):
    a.swap_space
    b.swap_space
    c.swap_space

def containers(a: List[CacheConfig], b: dict[str, CacheConfig], c: tuple[int, CacheConfig]):
    a[0].swap_space
    a[1:][0].swap_space
    b["key"].swap_space
    c[1].swap_space
    _, second = c
    second.swap_space

def iterated(a: Sequence[CacheConfig], b: tuple[CacheConfig, ...], c: dict[str, CacheConfig]):
    for each in a: each.swap_space
    for each in b: each.swap_space
    for each in c.values(): each.swap_space
    for _, each in c.items(): each.swap_space
    for _, each in enumerate(a): each.swap_space
    for _, each in zip(c, a): each.swap_space
    for each in reversed(a): each.swap_space
    sorted(a)[0].swap_space

def by_convention(vllm_config, cache_config):
    vllm_config.cache_config.swap_space
    cache_config.swap_space

def local():
    cache: CacheConfig = load()
    cache.swap_space

class Mine(Engine):
    shared: ClassVar[CacheConfig]

    def __init__(self, config):
        config.cache_config.swap_space
        self.shared.swap_space

# No finding:
def unknown(a: Union[CacheConfig, Engine], b: "not a type", c: tuple[int, CacheConfig], *cache_config):
    a.swap_space, b.swap_space, c[0].swap_space, c[2].swap_space, cache_config.swap_space
    for each in c: each.swap_space
