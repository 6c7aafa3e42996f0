from vllm.v1.worker.worker_base import WorkerBase

class Fast(WorkerBase):
    def flush(self): ...

class Slow(WorkerBase): ...

class Extension:
    def begin(self): ...
    # No finding, since vLLM's own worker isn't used:
    def finish(self): ...

def configure(config, is_fast):
    config.worker_cls = "plugin.Fast" if is_fast else "plugin.Slow"
    config.worker_extension_cls = "plugin.Extension"

# file: vllm/v1/worker/worker_base.py
class WorkerBase:
    kept = 0
    def begin(self): ...  # vLLM >=2

# file: vllm/v1/worker/gpu_worker.py
from .worker_base import WorkerBase
class Worker(WorkerBase):
    other = 0
    def finish(self): ...  # vLLM >=2
