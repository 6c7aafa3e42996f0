from vllm.api import Base, Config, Settings, allocate
import vllm.api
import vllm.home

# Errors:
class Mine(Base):
    def dropped(self): ...
    def shared(self):
        return super().shared()

try:
    vllm.api.dropped = None
except AttributeError:
    pass

def mine(): ...
vllm.api.common = mine
vllm.home.common = configure

def configure(config: Config, device, size):
    config.limit = 1
    config.written = True
    Settings(gone=1)
    allocate(size, device)
    return config.reset

# Warnings:
class Other(Base):
    def shared(self): ...
    def required(self): ...
    def stub(self): ...
    def pack_rows(self): ...
    def pack_all_rows(self): ...

def patch(x): ...
vllm.api.moved = vllm.home.moved = patch
vllm.api.restored = vllm.home.restored
vllm.api.imported = patch

def configure_softly(config: Config, where):
    config.own = True
    Settings(gone=None)
    allocate(1, where)
    return config.own

class Forwarding(Base):
    def run(self, batch, cache):
        return super().run(batch, cache)

original = vllm.api.swap
def forwards(source, target):
    return original(source, target)
vllm.api.swap = forwards

# file: user.py
from vllm.api import imported

# file: vllm/api.py
from abc import abstractmethod
from dataclasses import dataclass as plain
from pydantic.dataclasses import dataclass
dropped = imported = common = 1  # vLLM <2
def moved(x): ...  # vLLM <2
def restored(y): ...  # vLLM <2
def allocate(size, device=None): ...  # vLLM <2
def allocate(size, dtype=None, device=None): ...  # vLLM >=2
def swap(source, target): ...  # vLLM <2
def swap(target, source): ...  # vLLM >=2
class Base:
    def dropped(self): ...  # vLLM <2
    def shared(self): ...  # vLLM <2
    @abstractmethod  # vLLM <2
    def required(self): ...  # vLLM <2
    def stub(self):  # vLLM <2
        raise NotImplementedError
    def pack_rows(self): ...  # vLLM <2
    def pack_all_rows(self, order=0): ...  # vLLM >=2
    def run(self, batch, cache): ...  # vLLM <2
    def run(self, cache, batch): ...  # vLLM >=2
class Elsewhere:
    def shared(self): ...
def drive(anything):
    anything.shared()
@dataclass
class Settings:
    kept: int = 0
    gone: int = 0  # vLLM <2
@plain
class Config:
    limit: int = 0  # vLLM <2
    reset: bool = False
    written: bool = False
    own: bool = False
    def __post_init__(self):
        print(self)
        self.reset = None  # vLLM >=2
        self.written = None  # vLLM >=2
        self.own = None  # vLLM >=2
# file: vllm/home.py
def moved(x): ...
def restored(y): ...
common = 2
