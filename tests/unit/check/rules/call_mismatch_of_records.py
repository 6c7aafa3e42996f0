import dataclasses
from dataclasses import replace
from vllm.config import CacheConfig
from vllm.records import Compiled, Lenient, Message, Pair

Lenient(extra=1)
Pair(1, 2)
Message(1)

@dataclasses.dataclass
class Mine(CacheConfig):
    own: int = 0

Mine(own=1, swap_space=1)

def copy(cache: CacheConfig, lenient: Lenient, compiled: Compiled, unknown):
    replace(cache, swap_space=1)
    dataclasses.replace(lenient, extra=1)
    # No finding:
    replace(cache, block_size=1, own=1, never=1), replace(unknown, swap_space=1)
    Compiled(vllm_config=None), replace(compiled, size=1)

# file: vllm/records.py
from typing import NamedTuple
import msgspec
from pydantic.dataclasses import dataclass
@dataclass
class Lenient:
    size: int = 0
    extra: int = 0  # vLLM <2
class Pair(NamedTuple):
    first: int
    second: int
    third: int  # vLLM >=3
class Message(msgspec.Struct):
    text: str
    sender: str  # vLLM >=2
@support_torch_compile
class Compiled:
    def __init__(self): ...
