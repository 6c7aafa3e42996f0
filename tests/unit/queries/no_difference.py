# An alias, a logger, the members of what is no class any more, and another spelling of a type.
# run: diff 1.0 2.0 vllm.api
# run: check .
from vllm.api import choose, listed

choose().swap_space
listed.swap_space

# file: vllm/api.py
from collections.abc import Callable
from typing import Literal
from pydantic import SkipValidation
from .config import CacheConfig
class Kept: ...
Alias = Kept  # vLLM <2
logger = make()  # vLLM <2
class Experts:  # vLLM <2
    def forward(self): ...
def Experts(): ...  # vLLM >=2
def choose(mode: Literal["a", "b"] = "a", then: Callable[[int], int] = None) -> "CacheConfig": ...
listed: SkipValidation[CacheConfig] = make()
class Layer(Kept, flag=True): ...
# file: vllm/neighbour.py >=2
logger = make()
