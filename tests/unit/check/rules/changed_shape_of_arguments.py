from vllm.api import Output, Table, send

send([1], [[1]])
send(
    ids=unknown,
    options={"a": 1},
)
Output(tokens=[[1]])
Table([1])

# No finding:
send(unknown, ordered=[1], anything={1}, untyped=[1])

# file: vllm/api.py
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
import numpy
class Options: ...
def send(ids: list[int], rows: list[list[int]] = None, options: dict = None, ordered: list[int] = None, anything: set[int] = None, untyped=None): ...  # vLLM <2
def send(ids: set[int], rows: list[list[int]] = None, options: Options = None, ordered: Sequence[int] = None, anything: Iterable[int] = None, untyped=None): ...  # vLLM >=2
@dataclass
class Output:
    tokens: list[list[int]]  # vLLM <3
    tokens: list[numpy.ndarray]  # vLLM >=3
class Table:
    def __init__(self, sizes: list[int]): ...  # vLLM <2
    def __init__(self, sizes: int): ...  # vLLM >=2
