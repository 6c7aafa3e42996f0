from vllm.api import Runner, grows, named, packed, rows, scalar, sized, untyped, wrong

a, b = grows()
a, b = untyped()
[a, b] = scalar()
a, b = packed()
a, b = named()
for a, b in rows():
    pass

class Mine(Runner):
    def pair(self):
        return 1, 2
    def seconds(self) -> float: ...
    def nothing(self) -> None: ...
    # No finding:
    def called_here(self):
        return 1, 2
    def own(self) -> int: ...

# No finding:
a, *rest = grows()
a, b = sized()
a, b = wrong()
Mine().called_here()

# file: vllm/api.py
from typing import NamedTuple
class Result: ...
class Times(NamedTuple):
    first: float
    second: float
    third: float  # vLLM >=3
class Sized:
    def __iter__(self): ...
def grows() -> tuple[int, int]: ...  # vLLM <2
def grows() -> tuple[int, int, int]: ...  # vLLM >=2
def untyped():
    return 1, 2  # vLLM <3
    return 1, 2, 3  # vLLM >=3
def scalar() -> tuple[int, int]: ...  # vLLM <2
def scalar() -> int: ...  # vLLM >=2
def packed() -> tuple[int, int]: ...  # vLLM <2
def packed() -> Result: ...  # vLLM >=2
def named() -> Times: ...
def sized() -> tuple[int, int]: ...  # vLLM <2
def sized() -> Sized: ...  # vLLM >=2
def wrong() -> tuple[int, int, int]: ...
def rows() -> list[tuple[int, int]]: ...  # vLLM <2
def rows() -> list[tuple[int, int, int]]: ...  # vLLM >=2
class Runner:
    def pair(self) -> tuple[int, int]: ...  # vLLM <2
    def pair(self) -> tuple[int, int, int]: ...  # vLLM >=2
    def called_here(self) -> tuple[int, int]: ...  # vLLM <2
    def called_here(self) -> tuple[int, int, int]: ...  # vLLM >=2
    def seconds(self) -> float: ...  # vLLM <3
    def seconds(self) -> Times: ...  # vLLM >=3
    def nothing(self) -> None: ...  # vLLM <2
    def nothing(self) -> Times: ...  # vLLM >=2
