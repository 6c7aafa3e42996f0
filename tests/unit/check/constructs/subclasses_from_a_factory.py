from vllm.base import Loader, Platform, Worker, get_loader, get_worker

class Own(Platform): ...

def use(worker: Worker, platform: Platform):
    Worker().warm_up
    worker.warm_up
    platform.memory
    get_loader().gone
    get_loader().close()

# No finding, since the object is likely to be of a subclass that has it:
class Holder:
    def __init__(self, loader: Loader, worker: Worker):
        self.worker = get_worker()
        get_loader().all_weights, loader.all_weights, loader.sharded, worker.to_come
        get_loader().load("model")

    def use(self):
        self.worker.warm_up

# file: vllm/base.py
from abc import abstractmethod
class Loader:
    @abstractmethod
    def download(self): ...
    def all_weights(self): ...  # vLLM >=3
    def sharded(self): ...  # vLLM <2
    def gone(self): ...  # vLLM <2
    def load(self, model): ...  # vLLM <2
    def load(self, model, config): ...  # vLLM >=2
    def close(self): ...  # vLLM <2
    def close(self, force): ...  # vLLM >=2
class Worker:
    def start(self): ...
    def warm_up(self): ...  # vLLM <2
    def to_come(self): ...  # vLLM >=3
class Platform:
    @abstractmethod
    def name(self): ...
    def memory(self): ...  # vLLM <2
def get_loader() -> Loader: ...
def get_worker() -> Worker: ...

# file: vllm/heirs.py
from .base import Loader, Platform, Worker
class DefaultLoader(Loader):
    def all_weights(self): ...
    def load(self, model, config=None): ...
    def close(self, *args, **kwargs): ...
class ShardedLoader(DefaultLoader):
    def sharded(self): ...
class CpuWorker(Worker):
    def warm_up(self): ...
    def to_come(self): ...
class CudaPlatform(Platform):
    def memory(self): ...
