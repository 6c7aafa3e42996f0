# run: check . --vllm 2.0
from vllm.classes import Diamond, Layer

def read(layer: Layer, diamond: Diamond):
    layer.on_another_object
    layer.in_a_static_method
    layer.by_annotation.swap_space
    layer.through_a_local.swap_space
    layer.set_later.swap_space
    layer.optional.swap_space
    Layer.overloaded(layer, 1, 2)
    layer.size.swap_space
    Diamond.run(diamond, 1)
    # No finding:
    layer.by_setattr, layer.frozen, layer.buffer, layer.unpacked, layer.weight, layer.scale
    layer.either.swap_space, Layer.by_platform(layer, 1), Layer.replaced(layer, 1)

# file: vllm/classes.py
from typing import overload
from .config import CacheConfig, VllmConfig
class Layer:
    on_another_object = in_a_static_method = by_setattr = frozen = buffer = 0  # vLLM <2
    unpacked = weight = scale = 0  # vLLM <2
    def __init__(self, config: VllmConfig, other):
        self.by_annotation: CacheConfig = make()
        cache = config.cache_config
        self.through_a_local = cache
        self.set_later = None
        self.optional = cache if flag else None
        self.either = cache
        self.replaced = make()
        self.size = make()
        self.unpacked, _ = pair
        other.inner.on_another_object = 1  # vLLM <2
        setattr(self, "by_setattr", 1)
        object.__setattr__(self, "frozen", 1)
        self.register_buffer("buffer", 1)
    def load(self, config: VllmConfig):
        self.set_later = config.cache_config
        self.either = config
    @staticmethod
    def build(self):
        self.in_a_static_method = 1
    @overload
    def overloaded(self, a, b): ...
    def overloaded(self, a): ...
    @property
    def size(self) -> CacheConfig: ...
    @size.setter
    def size(self, value): ...
    def replaced(self): ...
    if flag:
        def by_platform(self, a): ...
    else:
        def by_platform(self): ...
def create_weights(layer):
    layer.register_parameter("weight", 1)
    setattr(layer, "scale", 1)
class Top:
    def run(self, a): ...
class Left(Top): ...
class Right(Top):
    def run(self): ...
class Diamond(Left, Right): ...
