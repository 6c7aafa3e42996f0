# run: history take
# run: history Pool.count
# run: diff 1.0 3.0 vllm.pool
# run: history nothing_has_it

# file: vllm/pool.py
from typing import List, NamedTuple, Tuple
class Lease: ...
class Times(NamedTuple):
    first: float
    second: float
class Pool:
    def take(self) -> Tuple[int, int]: ...  # vLLM <2
    def take(self) -> Lease: ...  # vLLM ==2.0
    def take(self): return 1, 2, 3  # vLLM >=3
    def count(self) -> None: ...  # vLLM <2
    def count(self) -> float: ...  # vLLM ==2.0
    def count(self) -> Times: ...  # vLLM >=3
    def respelt(self) -> List[int]: ...  # vLLM <2
    def respelt(self) -> list[int]: ...  # vLLM >=2
    def open(self) -> tuple[int, ...]: ...  # vLLM <2
    def open(self) -> tuple[int, int]: ...  # vLLM >=2
class Queue:  # vLLM >=2
    def take(self): ...
