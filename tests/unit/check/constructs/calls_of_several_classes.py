from enum import Enum
from typing import cast
from vllm.runners import Pooling, Steady, Text

BY_NAME = {"text": Text, "pooling": Pooling}
BY_KIND = {Enum.TEXT: Text, Enum.POOLING: Pooling}
MIXED = {"text": Text, "steady": Steady}

def chosen(flag):
    if flag:
        return Text
    return Pooling

def run(flag, name, either: Text | Pooling, any_of_three: Text | Pooling | Steady, unknown):
    kind = Text if flag else Pooling
    kind(1)
    chosen(flag)(1)
    BY_NAME[name](1)
    BY_NAME.get(name)(1)
    BY_KIND[name](1)
    MIXED["text"](1)
    either.step()
    either.reset()
    any_of_three.config.swap_space
    getattr(either, "config", None).swap_space
    cast(Text, unknown).step()
    for each in (Text, Pooling):
        each(1)
    if isinstance(unknown, (Text, Pooling)):
        unknown.step()
    MIXED[name](1)
    # No finding, since one of them works or isn't known:
    any_of_three.step(), MIXED["steady"](1), MIXED["other"](1)
    (Text if flag else unknown)(1), (Steady if flag else chosen)(1, 2), {"a": 1}[name](1)

class Helper:
    def __init__(self, runner=None):
        self.runner = runner

    def step(self):
        self.runner.step()

class Own(Text):
    def clone(self):
        Helper(self)
        self.__class__(1)
        type(self)(1)

    @classmethod
    def make(cls):
        return cls(1)

# No finding, since the object may be of the subclass:
class Base(Text):
    def clone(self, other: Text):
        self.__class__(1), type(self)(1), type(other)(1)

    @classmethod
    def make(cls):
        return cls(1)

class Leaf(Base):
    def __init__(self, size): ...

# file: vllm/runners.py
from .config import CacheConfig
class Runner:
    config: CacheConfig
    def reset(self): ...  # vLLM <3
    def reset(self, hard): ...  # vLLM >=3
class Text(Runner):
    def __init__(self, size): ...  # vLLM <2
    def __init__(self, size, device): ...  # vLLM >=2
    def step(self): ...  # vLLM <2
    def step(self, batch): ...  # vLLM >=2
class Pooling(Runner):
    def __init__(self, size): ...  # vLLM <3
    def __init__(self, size, task): ...  # vLLM >=3
    def step(self): ...  # vLLM <2
    def step(self, inputs): ...  # vLLM >=2
class Steady(Runner):
    def __init__(self, size): ...
    def step(self): ...
