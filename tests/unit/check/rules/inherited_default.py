# run: check .
# run: check . --vllm 3.0
from vllm.backends import Backend, Options

class Relying(Backend): ...

# No finding:
class Shared(Backend): ...
class Deciding(Shared):
    fills_a_buffer = is_parallel = True
class MyOptions(Options): ...

# file: vllm/backends.py
from dataclasses import dataclass
class Backend:
    fills_a_buffer = False  # vLLM <2
    is_rare = False  # vLLM <2
    is_parallel = True  # vLLM <3
    is_parallel = False  # vLLM >=3
    is_late = True  # vLLM >=2
class First(Backend):
    fills_a_buffer = is_rare = True
class Second(Backend):
    fills_a_buffer = True
class Third(Backend): ...
@dataclass
class Options:
    is_eager: bool = True  # vLLM <2
    is_eager: bool = False  # vLLM >=2
