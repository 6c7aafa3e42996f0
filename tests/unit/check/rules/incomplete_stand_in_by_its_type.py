from vllm.layers import Layer, Runner, count

class Backend:
    @staticmethod
    def shape(blocks): ...

class Method:
    def apply(self): ...

class Mine(Layer):
    def get_backend(self):
        return Backend
    def get_method(self):
        return Method()

class OtherBackend:
    @staticmethod
    def shape(blocks, dtype=None): ...

class MyRunner(Runner):
    backend_cls = OtherBackend

def prepare(runner: Runner):
    runner.method = Method()

class FakeRequest:
    tokens = ()

count(FakeRequest())
Runner(method=Method())

# No finding:
class Whole:
    def apply(self): ...
    def finish(self): ...

class Other(Layer):
    def get_method(self):
        return Whole()
    def get_anything(self):
        return Method()

count(None, label=Method())

# file: vllm/layers.py
from abc import ABC

class BaseBackend(ABC):
    @staticmethod
    def shape(blocks): ...  # vLLM <3
    @staticmethod  # vLLM <3
    def older(): ...  # vLLM <3
    def shape(blocks, dtype): ...  # vLLM >=3
    @classmethod  # vLLM >=2
    def is_strided(cls): ...  # vLLM >=2

class BaseMethod(ABC):
    def apply(self): ...
    def finish(self): ...  # vLLM >=2

class Layer(ABC):
    def get_backend(self) -> type[BaseBackend]: ...
    def get_method(self) -> BaseMethod | None: ...
    def get_anything(self): ...

class Runner:
    backend_cls: type[BaseBackend]
    def __init__(self, method: BaseMethod):
        self.method = method

def plan(layer: Layer, method: BaseMethod):
    backend = layer.get_backend()
    backend.shape(1)  # vLLM <3
    backend.shape(1, dtype=None)  # vLLM >=3
    backend.is_strided()  # vLLM >=2
    method.apply()
    method.finish()  # vLLM >=2

class Request:
    tokens: list[int]
    salt: str  # vLLM >=2
    unread: str  # vLLM >=2

def count(request: Request, label: str = ""):
    request.tokens
    request.salt  # vLLM >=2
