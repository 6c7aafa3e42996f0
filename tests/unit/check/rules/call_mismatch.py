import functools
from vllm.api import Pool, grows, only_keywords, shrinks, inserts, by_place, wrapped, opened
from vllm.config import CacheConfig

def calls(a, c, pool: Pool, rest):
    grows(1)
    inserts(a, c)
    shrinks(1, 2)
    shrinks(
        1,
        b=2,
        c=3,
    )
    shrinks(1, a=2)
    only_keywords(1, 2)
    by_place(a=1)
    shrinks(*rest, b=2)
    functools.partial(shrinks, b=2)
    opened(1)
    Pool(1)
    Pool.create(1)
    Pool.measure(1)
    Pool.take(pool, 1)
    pool.take(1)
    CacheConfig(swap_space=1)

class Mine(Pool):
    def __init__(self):
        super().__init__(1)
        Pool.__init__(self, 1)
        super().take(1, 2, 3)

class Plain(Pool): ...
Plain(1)

# No finding:
def fine(pool: Pool, rest, options):
    grows(*rest), grows(1, **options), wrapped(1, 2, 3), Mine(1, 2, 3), pool.__init__()
    pool.take(1, 2, 3)  # fits no release, so it is meant for a subclass

# file: vllm/api.py
from contextlib import contextmanager
def grows(a): ...  # vLLM <2
def grows(a, b, c): ...  # vLLM >=2
def inserts(a, c): ...  # vLLM <3
def inserts(a, b, c): ...  # vLLM >=3
def shrinks(a, b=0, c=0): ...  # vLLM <2
def shrinks(a): ...  # vLLM >=2
def only_keywords(a, b): ...  # vLLM <2
def only_keywords(a, *, b): ...  # vLLM >=2
def by_place(a): ...  # vLLM <2
def by_place(a, /): ...  # vLLM >=2
@unknown
def wrapped(a): ...
@contextmanager
def opened(): ...
class Pool:
    def __init__(self, size): ...  # vLLM <2
    def __init__(self, size, device): ...  # vLLM >=2
    def take(self, count): ...  # vLLM <3
    def take(self): ...  # vLLM >=3
    @classmethod
    def create(cls): ...
    @staticmethod
    def measure(a, b): ...
