# A shape that no release fits is likelier misread than wrong. The plugin's own shapes are its own.
from vllm.api import Batch, Runner, always_a_set, loosens, nested, tightens

class Mine(Runner):
    def always_three(self):
        return 1, 2

def own() -> tuple[int, int]: ...

def read(batch: Batch):
    always_a_set([1])
    loosens([1])
    nested([unknown]), nested([[1]]), nested([])
    batch.always_a_dict[0]
    a, b, c = own()
    # Only this one changes.
    tightens([1])

# file: vllm/api.py
from collections.abc import Sequence
def always_a_set(ids: set[int]): ...
def loosens(ids: list[int]): ...  # vLLM <2
def loosens(ids: Sequence): ...  # vLLM >=2
def nested(rows: list): ...  # vLLM <2
def nested(rows: list[list[int]]): ...  # vLLM >=2
def tightens(ids: Sequence[int]): ...  # vLLM <3
def tightens(ids: dict): ...  # vLLM >=3
class Batch:
    always_a_dict: dict[int, int]
class Runner:
    def always_three(self) -> tuple[int, int, int]: ...
