import other
from vllm.api import Output, Table, disagrees, make
from vllm.config import CacheConfig
from vllm.engine import Engine

class Sub(Engine):
    def read(self):
        if isinstance(self, Engine):
            self.start(1)
    def start(self, option=0): ...

class Hidden(other.make(), Engine):
    def read(self):
        self.start(1), self.stats, super().start(1)

def narrowed(table: Table, output: Output, variadic: tuple[CacheConfig, ...], value):
    if isinstance(table, Output):
        table.config.swap_space
    variadic[3].swap_space
    if isinstance(value, make):
        # No finding:
        value.swap_space
    for each in output: each.swap_space
    make("vllm.config:CacheConfig").swap_space

# What it returns counts for more than its annotation.
a, b = disagrees()

# file: vllm/api.py
from .config import CacheConfig
class Output:
    config: CacheConfig
class Table(Output): ...
def make(address): ...
def disagrees() -> tuple[int, int]:
    return 1, 2  # vLLM <3
    return 1, 2, 3  # vLLM >=3
