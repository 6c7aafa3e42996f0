from dataclasses import dataclass
from vllm.backends import Backend, Spec

class Owned(Backend):
    def __init__(self, owner, **sizes): ...

class Narrow(Backend):
    def __init__(self): ...

@dataclass
class Padded(Spec):
    padding: int

# No finding:
class Inheriting(Backend): ...

class Fitting(Backend):
    def __init__(self, size, owner=None): ...

class Overriding(Backend):
    def __init__(self, owner): ...
    def clone(self): ...

class Abstract(Backend):
    def __init__(self, size, kind): ...

class Concrete(Abstract):
    def __init__(self, size): ...

# file: vllm/backends.py
from dataclasses import dataclass
class Backend:
    def __init__(self, size): ...
    def clone(self):  # vLLM >=2
        return self.__class__(size=self.size)
@dataclass
class Spec:
    size: int
    @classmethod  # vLLM >=3
    def merge(cls, specs):  # vLLM >=3
        return cls(specs[0].size)
def start(backend):
    backend.clone()
