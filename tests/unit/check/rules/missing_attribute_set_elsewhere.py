from vllm.config import CacheConfig
from vllm.engine import Engine

class Mine(Engine):
    def read(self):
        self.stats

# No finding: the object that gets the attribute may be this one.
def prepare(anything):
    anything.stats = 1

def read(engine: Engine, cache: CacheConfig):
    engine.stats, cache.given_by_vllm

# file: vllm/loader.py
def load(anything):
    anything.given_by_vllm = 1
