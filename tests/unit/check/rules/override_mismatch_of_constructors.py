import vllm.bases
from vllm.bases import CustomOp, Executor, Helper, Norm

class PlugIn(Executor):
    def __init__(self, config): ...

class HandedOver(Helper):
    def __init__(self, config): ...

def helper_class():
    return HandedOver

class PatchedIn(Helper):
    def __init__(self, config): ...

vllm.bases.Helper = PatchedIn
PatchedIn(1)

@CustomOp.register_oot(name="Norm")
class Registered(Norm):
    def __init__(self, size): ...

# No finding: vLLM doesn't build these.
class Unused(Helper):
    def __init__(self, config): ...

class BuiltHere(Executor):
    def __init__(self, config): ...

BuiltHere(1)

class OnlyABase(Executor):
    def __init__(self, config): ...

class Leaf(OnlyABase):
    def __init__(self, *args, **kwargs): ...

# file: vllm/bases.py
class Executor:
    def __init__(self, config): ...  # vLLM <2
    def __init__(self, config, rank): ...  # vLLM >=2
class Helper:
    def __init__(self, config): ...  # vLLM <3
    def __init__(self, config, rank): ...  # vLLM >=3
class CustomOp:
    @classmethod
    def register_oot(cls, op=None, name=None): ...
class Norm(CustomOp):
    def __init__(self, size, eps=0): ...
def build():  # vLLM >=3
    Norm(1, eps=2)
