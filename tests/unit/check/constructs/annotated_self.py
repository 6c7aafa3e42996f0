from typing import TypeVar
from vllm.engine import Engine

T = TypeVar("T")

def free(self: Engine):
    self.stats

class Mixin:
    def read(self: "Engine"):
        self.stats
        self.config.cache_config.swap_space
        {"a": Engine, "b": Engine}[unknown]().start(1)

# No finding:
class Counting:
    def count(self: Engine):
        self.stats = 0
        return self.stats

class Own(Engine):
    def read(self: T):
        return self.start()

    def again(self: Engine):
        return self.read()
