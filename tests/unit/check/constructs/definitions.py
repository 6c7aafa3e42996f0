from typing import Generic
from vllm.config import CacheConfig
from vllm.engine import Engine
from vllm_compat import adapt_override, vllm_version_is

class Mine(Engine, Generic[T]):
    def __init__(self):
        super().__init__()
        super(Mine, self).start(1)

    @classmethod
    def create(cls):
        cls.start()

    def outer(self):
        def inner():
            return self.stats

    # No finding:
    @staticmethod
    def static(self):
        return self.stats

    def skips_a_base(self):
        super(Engine, self).start(1)

class Adapted(Engine):
    @adapt_override
    def start(self):
        super().start(1)

def factory(cache: CacheConfig):
    class Local(Engine):
        def read(self):
            self.stats
            cache.swap_space

class Outer:
    class Inner(Engine):
        def read(self):
            self.stats

if vllm_version_is("1.0"):
    def twice(): import vllm.first
    class Twice:
        def method(self): import vllm.first
else:
    def twice(): import vllm.second
    class Twice:
        def method(self): import vllm.second

class Branching:
    if vllm_version_is("1.0"):
        def method(self): import vllm.first
    else:
        def method(self): import vllm.second

def outside_a_class():
    super().start(1)
