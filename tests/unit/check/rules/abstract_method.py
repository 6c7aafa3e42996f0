import abc
import other
from vllm.bases import Connector, Loose, Store

class Lacks(Connector):
    def load(self): ...

class Built(Connector):
    def save(self): ...

Built()

class ByMetaclass(Store): ...

# No finding:
class Whole(Connector):
    def load(self): ...
    def save(self): ...

class NeverWhole(Connector):
    def save(self): ...

class StillAbstract(Connector, abc.ABC):
    def load(self): ...

class Middle(Connector):
    def load(self): ...

class Leaf(Middle):
    def save(self): ...

class Hidden(other.Base, Connector):
    def load(self): ...

class Unchecked(Loose): ...

# file: vllm/bases.py
from abc import ABC, ABCMeta, abstractmethod
class Connector(ABC):
    @abstractmethod
    def load(self): ...
    @abstractmethod  # vLLM >=2
    def save(self): ...  # vLLM >=2
    @classmethod  # vLLM >=3
    @abstractmethod  # vLLM >=3
    def describe(cls): ...  # vLLM >=3
class Store(metaclass=ABCMeta):
    @abstractmethod  # vLLM >=3
    def flush(self): ...
    @abstractmethod  # vLLM >=3
    def close(self): ...
class Loose:
    @abstractmethod  # vLLM >=2
    def flush(self): ...
