from vllm.model_executor.models.interfaces import Base, SupportsStages

class Mine(SupportsStages, Base):
    def positions(self, tokens): ...
    def prompt(self, audio): ...
    def refused(self):
        raise NotImplementedError

    # No finding:
    def forward(self, input_ids, positions, stage=None): ...
    def embed(self, tokens): ...
    def never_called(self, first): ...
    def only_declared(self, first): ...

# file: vllm/model_executor/models/interfaces.py
from typing import Protocol
class SupportsStages(Protocol):
    def forward(self, *, stage): ...  # vLLM <2
    def forward(self, input_ids, positions, *, stage): ...  # vLLM >=2
    def positions(self, tokens): ...  # vLLM <2
    def positions(self, tokens, features): ...  # vLLM >=2
    def prompt(self, audio): ...  # vLLM <2
    def prompt(self, audio, language): ...  # vLLM >=2
    def embed(self, tokens): ...  # vLLM <2
    def embed(self, tokens, mask): ...  # vLLM >=2
    def never_called(self, first): ...  # vLLM <2
    def never_called(self, first, second): ...  # vLLM >=2

class Base:
    def refused(self): ...  # vLLM <2
    def refused(self, reason): ...  # vLLM >=2
    def only_declared(self, first):  # vLLM <2
        raise NotImplementedError
    def only_declared(self, first, second):  # vLLM >=2
        raise NotImplementedError

# file: vllm/runner.py
def run(model, anything):
    model.positions([])  # vLLM <2
    model.positions([], [])  # vLLM >=2
    model.embed([])
    anything.forward()
    return anything.prompt
