# Version 0.1.0 read release 3.0 from below, and wrote 3.0.api.xz into a cache. So don't change 3.0.
# Each line of the plugin needs one kind of fact from that file.
# run: index list
# run: check . --vllm 3.0
# run: history moves_away
# run: history old_name
# run: history Record
# run: diff 2.0 3.0
from vllm.api import moves_away  # a move
from vllm.api import old_name  # a rename
from vllm.api import Record, Model, Platform, Store, counts, pair, later, seed
from vllm.api import only_for_types  # typing
from vllm.api import in_a_branch, either, Placeholder  # conditional, varies, placeholder
from vllm.forwards import listed, served  # stars, lazy
from vllm.forwards import unlisted  # all
from vllm.anything import any_name  # open
from vllm._C import kernel  # compiled
from vllm.forwards import imported
from vllm.config import CacheConfig

imported(1, 2, 3)  # import, params
served(1, 2, 3)
in_a_branch(1)
either(1, 2, 3), Placeholder(1, 2, 3)
Record(1)  # decorators, fields, options, default
Record(size=1, derived=2)  # init
Store().wrong(1)  # bases
counts().add(1)  # returns
a, b = pair()  # tuple
a, b = later()  # async
seed()

def read(model: Model, cache: CacheConfig):
    model.cache.swap_space  # instance, value
    model.typed.swap_space  # type
    cache.set_from_outside  # @stores

class MyModel(Model):
    def run(self, batch): ...  # @calls

class MyPlatform(Platform): ...  # stub, platform

class MyStore(Store): ...  # metaclass

# file: vllm/_C.abi3.so
# file: vllm/anything.py
def __getattr__(name): ...
# file: vllm/listing.py
__all__ = ["listed", "unlisted"]  # vLLM <3
__all__ = ["listed"]  # vLLM >=3
listed = unlisted = 1
# file: vllm/forwards/__init__.py
from ..listing import *
from ..utils import kept as imported
def __getattr__(name):
    if name == "served":
        from ..utils import kept
        return kept
# file: vllm/elsewhere.py >=3
def moves_away(x, y=0): ...
# file: vllm/api.py
from abc import ABCMeta, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from .config import CacheConfig, VllmConfig
def moves_away(x): ...  # vLLM <3
def old_name(values):  # vLLM <3
    return sorted(value * value for value in values if value is not None and value > 0)[:10]
def new_name(values):  # vLLM >=3
    return sorted(value * value for value in values if value is not None and value > 0)[:10]
only_for_types = 1  # vLLM <3
if TYPE_CHECKING:
    only_for_types: int
    class Placeholder:
        def __init__(self): ...
else:
    Placeholder = None
if flag:
    def in_a_branch(): ...
    def either(): ...
else:
    def either(a): ...
@dataclass  # vLLM <3
@dataclass(kw_only=True)  # vLLM >=3
class Record:
    size: int
    first: int = field(default=0, kw_only=False)  # vLLM >=3
    derived: int = 0  # vLLM <3
    derived: int = field(init=False)  # vLLM >=3
class Base(metaclass=ABCMeta):
    def wrong(self, a): ...  # vLLM <3
    def wrong(self): ...  # vLLM >=3
    @abstractmethod  # vLLM >=3
    def flush(self): ...
class Store(Base): ...
class Model:
    typed: CacheConfig
    def __init__(self, config: VllmConfig, name):
        self.cache = config.cache_config
        setattr(self, name, 0)
    def run(self, batch, cache=None): ...
    def step(self, cache_config):
        cache_config.set_from_outside = 1
        self.run(1, cache=2)  # vLLM >=3
class Platform:
    def set_seed(self):
        raise NotImplementedError
def seed():
    random.seed()
    current_platform.set_seed()  # vLLM >=3
def counts() -> set[int]: ...  # vLLM <3
def counts() -> list[int]: ...  # vLLM >=3
def pair():
    return 1, 2  # vLLM <3
    return 1, 2, 3  # vLLM >=3
async def later():
    return 1, 2  # vLLM <3
    return 1, 2, 3  # vLLM >=3
