import vllm.state
from vllm.state import Batch, classes, load

classes.add(1)
vllm.state.classes.add(1)
load().append(1)

def read(batch: Batch):
    batch.ids.append(1)
    batch.ids[0]
    batch.tokens.append(1)
    batch.tokens.shape
    batch.tokens[0]
    batch.by_request[0]
    batch.size[0]
    batch.size.count(1)
    batch.output[0]
    # No finding:
    batch.ids.never, batch.by_request[key], batch.steady[0]
    batch.always_a_set[0], batch.nothing[0]

# file: vllm/state.py
import torch
classes = set()  # vLLM <2
classes = ()  # vLLM >=2
def load() -> list[int]: ...  # vLLM <3
def load() -> tuple[int, ...]: ...  # vLLM >=3
class Output: ...
class Batch:
    steady: list[int]
    always_a_set: set[int]
    nothing: None
    ids: list[str]  # vLLM <2
    ids: set[str]  # vLLM >=2
    tokens: list[int]  # vLLM <3
    tokens: torch.Tensor  # vLLM >=3
    by_request: list[int]  # vLLM <2
    by_request: dict[str, int]  # vLLM >=2
    size: tuple[int, int]  # vLLM <2
    size: int  # vLLM >=2
    output: tuple[int, int]  # vLLM <3
    output: Output  # vLLM >=3
