from vllm.config import CacheConfig, VllmConfig
from vllm.engine import Engine
from vllm.parts import Derived, Dynamic, Layer, Platform, Seeded, Spec, Stranger, Weights
from vllm_compat import getattr_first

class Mine(Engine):
    def report(self):
        return self.stats

def read(config: VllmConfig, derived: Derived, layer: Layer, platform: Platform, seeded: Seeded):
    config.cache_config.swap_space
    config.cache_config.blok_size
    CacheConfig.swap_space
    derived.stats
    layer.scale
    platform.memory
    seeded.seed
    getattr(config.cache_config, "swap_space")
    getattr_first(config.cache_config, "swap_space", "swap_bytes")

def open_class(weights: Weights):
    weights.scale

# No finding:
def fine(cache: CacheConfig, engine: Engine, dynamic: Dynamic, stranger: Stranger, layer: Layer):
    engine.never_in_vllm, engine.__dict__, dynamic.size, stranger.size, layer.training
    getattr(cache, "swap_space", 0), cache.set_from_outside
    getattr_first(cache, "swap_space", "block_size")
    getattr_first(cache, "swap_space", default=0)
    getattr_first(cache, "swap_space", name)
    getattr_first(cache)

def in_a_subclass(spec: Spec):
    spec.window

# file: vllm/parts.py
from dataclasses import InitVar, dataclass
import other
import torch.nn as nn
from .engine import Engine
class Derived(Engine): ...
class Dynamic:
    size = 0  # vLLM <2
    def __getattr__(self, name): ...
class Platform:
    memory = 0  # vLLM <2
    def __getattr__(self, name): ...
class Stranger(other.Base):
    kind = 0
    size = 0  # vLLM <2
class Layer(nn.Module):
    kind = 0
    scale = 1  # vLLM <2
    training = True  # vLLM <2
class Weights:
    scale = 1  # vLLM <2
    def load(self, name):
        setattr(self, name, 0)
@dataclass
class Seeded:
    seed: int  # vLLM <2
    seed: InitVar[int]  # vLLM >=2
class Spec:
    kind = 0
    window = 0  # vLLM <2
class WindowSpec(Spec):
    window = 0
def prepare(cache_config):
    cache_config.set_from_outside = 1
