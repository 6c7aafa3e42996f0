from vllm.lora.utils import _all_lora_classes
from vllm.v1.core.sched.async_scheduler import AsyncScheduler
from vllm.v1.core.sched.scheduler import Scheduler
from vllm.v1.worker.worker_base import CompilationTimes

_all_lora_classes.add(1)

class Mine(Scheduler):
    def schedule(self):
        return self.log_stats

class Inherits(AsyncScheduler):
    def schedule(self): ...

# A patch can't use a base class, so it gets the general remedy.
def schedule(self): ...
Scheduler.schedule = schedule

# file: vllm/lora/utils.py
_all_lora_classes = set()  # vLLM <2
_all_lora_classes = ()  # vLLM >=2
# file: vllm/v1/worker/worker_base.py
class CompilationTimes: ...  # vLLM >=2
# file: vllm/v1/core/sched/scheduler.py
class Scheduler:
    log_stats = True  # vLLM <3
    def schedule(self): ...  # vLLM <2
    def schedule(self, throttle): ...  # vLLM >=2
# file: vllm/v1/core/sched/async_scheduler.py
from .scheduler import Scheduler
class AsyncScheduler(Scheduler):
    def schedule(self): ...  # vLLM <2
    def schedule(self, throttle): ...  # vLLM >=2
