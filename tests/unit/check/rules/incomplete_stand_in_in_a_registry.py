from vllm.movers import BaseMover, MoverFactory, register_loader, register_kind, Kind, note

class Mover:
    def __init__(self, config, group): ...
    def move(self, weights): ...
    def close(self): ...

MoverFactory.register("mover", Mover)

class ByAddress:
    def __init__(self, config, *more): ...
    def move(self, weights, load=None): ...
    def close(self): ...

for name, module, cls in [("a", "plugin", "ByAddress")]:
    MoverFactory.register(name, class_name=cls, where=module)

@register_loader("mine")
class Loader:
    def load(self): ...

class Applied:
    def load(self): ...

register_loader("other")(Applied)

class OfAKind:
    def load(self): ...

def add(cls):
    register_kind(Kind.OWN, cls)

add(f"{OfAKind.__module__}.{OfAKind.__qualname__}")

class Derived(BaseMover):
    def __init__(self, config, group): ...

MoverFactory.register("derived", Derived)
Derived(None, None)

# Only a warning, since it has always done without a member that vLLM uses:
class Partial:
    def __init__(self, *args): ...
    def move(self, *args): ...

MoverFactory.register("partial", __name__, Partial.__name__)

# No finding:
from vllm_compat import vllm_version_matches

class Whole:
    def __init__(self, config, group, device=None): ...
    def move(self, weights, load=None): ...
    def close(self): ...
    def start(self): ...
    def pause(self): ...
    def lend(self): ...

class Old:
    def __init__(self, config, group): ...
    def move(self, weights): ...
    def close(self): ...

class Unrelated: ...

MoverFactory.register("Unrelated", Old if vllm_version_matches("<2") else Whole)
note(Unrelated)

# file: vllm/movers.py
from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import Enum

class BaseMover(ABC):
    def __init__(self, config, group): ...  # vLLM <2
    def __init__(self, config, everything, device): ...  # vLLM >=2
    def move(self, weights): ...  # vLLM <3
    def move(self, weights, load): ...  # vLLM >=3
    def close(self): ...
    def start(self): ...  # vLLM >=2
    def pause(self): ...  # vLLM >=3
    def lend(self): ...  # vLLM >=3
    def unused(self): ...  # vLLM >=3

class MoverFactory:
    _registry: dict[str, Callable[[], type[BaseMover]]] = {}
    @classmethod
    def register(cls, name: str, where: str | type[BaseMover], class_name: str | None = None):
        cls._registry[name] = where
    @classmethod
    def create(cls, config, group, device) -> BaseMover:
        mover_cls = cls._registry[config]()
        return mover_cls(config, group)  # vLLM <2
        return mover_cls(config, group, device)  # vLLM >=2

def update(mover: BaseMover, weights):
    mover.start()  # vLLM >=2
    mover.move(weights)  # vLLM <3
    mover.move(weights, load=None)  # vLLM >=3
    mover.close()
    if weights:  # vLLM >=3
        mover.pause()

class BaseLoader(ABC):
    @abstractmethod
    def load(self): ...
    def inspect(self): ...  # vLLM >=3

def load(loader: BaseLoader):
    loader.load()
    loader.inspect()  # vLLM >=3

_LOADERS = {}
def register_loader(name: str):
    def add(cls):
        assert BaseLoader
        _LOADERS[name] = cls
    return add

class Kind(Enum):
    OWN = 1
    def get_class(self) -> type[BaseLoader]: ...

_KINDS: dict[Kind, str] = {}
def register_kind(kind: Kind, path: str):
    _KINDS[kind] = path

def note(cls): ...

# file: vllm/optional.py >=3
from .movers import BaseMover
def borrow(mover: BaseMover):
    mover.lend()
