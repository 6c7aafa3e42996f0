from vllm.methods import Capability, Method, Wrapper


class Chooser(Method):
    @staticmethod
    def choose(layer): ...


class Unfinished(Method):
    def prepare(self): ...


def use(capability: Capability, wrapper: Wrapper):
    capability._replace(major=8), capability._asdict()
    wrapper.layer.prepare()
    return wrapper.weight.prepare()


# file: vllm/methods.py
from abc import ABC, abstractmethod
from typing import NamedTuple
import torch

class Method(ABC):
    @abstractmethod  # vLLM >=2
    def apply(self): ...
    def prepare(self): ...

class Capability(NamedTuple):
    major: int

class Wrapper:
    layer: Method  # vLLM <2
    layer: torch.nn.Module  # vLLM >=2
    weight: Method  # vLLM <2
    weight: torch.nn.Parameter  # vLLM >=2
