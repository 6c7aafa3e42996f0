from vllm.bases import Connector, Runner

class Built(Connector): ...
class Leaf(Built):
    def save(self): ...

Built()

class OneWordInCommon(Runner):
    def cache_size(self): ...

# file: vllm/bases.py
from abc import ABC, abstractmethod
class Connector(ABC):
    @abstractmethod  # vLLM >=2
    def save(self): ...
class Runner:
    def cache_size(self): ...  # vLLM <2
    def cache_layout(self):  # vLLM >=2
        raise NotImplementedError
