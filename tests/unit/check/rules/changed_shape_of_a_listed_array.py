from vllm.outputs import Output

def finish(tokens):
    # The lengths get no finding.
    return Output(tokens=tokens.tolist(), lengths=tokens.tolist())

# file: vllm/outputs.py
from dataclasses import dataclass
import numpy as np
@dataclass
class Output:
    tokens: list[list[int]]  # vLLM !=2.0
    tokens: list[np.ndarray]  # vLLM ==2.0
    lengths: list[int]
