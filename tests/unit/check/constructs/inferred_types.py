import copy
from vllm.api import cached, decorated, default, later, load
from vllm.config import CacheConfig
from vllm.engine import Engine

CacheConfig().swap_space
load().swap_space
cached().swap_space
default.swap_space
copy.deepcopy(load()).swap_space
(load() if unknown else None).swap_space
[load()][0].swap_space

def own():
    return CacheConfig()

own().swap_space

class Holder:
    def __init__(self, engine: Engine):
        self.cache = None
        self.cache = engine.config.cache_config

    @property
    def same(self):
        return self.cache

    def read(self):
        self.cache.swap_space
        self.same.swap_space

# No finding:
decorated().swap_space, later().swap_space, Holder.same.swap_space
(load() if unknown else Engine(1)).swap_space
first, *rest = load(), 1
rest.swap_space
rebound = load()
rebound = unknown
rebound.swap_space

# file: vllm/api.py
from functools import cache
from .config import CacheConfig
default = CacheConfig()
def load() -> CacheConfig: ...
@cache
def cached() -> CacheConfig: ...
@unknown
def decorated() -> CacheConfig: ...
async def later() -> CacheConfig: ...
