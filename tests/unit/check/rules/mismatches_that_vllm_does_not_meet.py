import vllm.builders, vllm.one
from batches import MyBatch as Batch

def build(size, first=0): ...
vllm.one.build = build
vllm.builders.build = build

# No finding: the backend builds it itself, under another name.
Batch(1)

# file: batches.py
from vllm.builders import Batch
class MyBatch(Batch):
    def __init__(self, size): ...

# file: vllm/builders.py
def build(size, first=0): ...  # vLLM <2
def build(size, first=0, by_all=0, by_some=0): ...  # vLLM >=2
class Batch:
    def __init__(self, size): ...  # vLLM <2
    def __init__(self, size, extra): ...  # vLLM >=2
def run():
    Batch(size=1)  # vLLM <2
    Batch(size=1, extra=2)  # vLLM >=2
    build(1, by_all=1, by_some=1)  # vLLM >=2

# file: vllm/one.py
from .builders import build
def run():
    build(1)  # vLLM <2
    build(1, by_all=1)  # vLLM >=2
