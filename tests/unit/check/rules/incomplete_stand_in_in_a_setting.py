SCHEDULER = f"{__name__}.Scheduler"

class Scheduler:
    def __init__(self, config): ...
    def schedule(self): ...
    def finish(self): ...

def options():
    return {"scheduler_cls": SCHEDULER}

class Connector:
    def load(self): ...
    def save(self): ...

def transfer():
    return dict(kv_connector="Connector", kv_connector_module_path="plugin")

class Backend:
    @staticmethod
    def get_name(): ...

class Platform:
    @classmethod
    def get_attn_backend_cls(cls):
        return "plugin.Backend"

# No finding, since this is another framework's setting:
class Decay:
    def __init__(self, optimizer): ...
    def step(self): ...

def train(trainer):
    trainer(scheduler_cls=Decay)

# file: vllm/v1/core/sched/interface.py
from abc import ABC
class SchedulerInterface(ABC):
    def schedule(self): ...
    def finish(self): ...
    def pause(self): ...  # vLLM >=3

def build(config, size):
    scheduler_cls = config.get_class()
    scheduler: SchedulerInterface = scheduler_cls(config=config)  # vLLM <2
    scheduler: SchedulerInterface = scheduler_cls(config=config, size=size)  # vLLM >=2
    scheduler.schedule()
    scheduler.pause()  # vLLM >=3

# file: vllm/distributed/kv_transfer/kv_connector/v1/base.py
class KVConnectorBase_V1:
    def load(self): ...
    def save(self): ...
    def reset(self): ...  # vLLM >=2

def clear(anything):
    anything.reset()

# file: vllm/v1/attention/backend.py
class AttentionBackend:
    def get_name(): ...
    def is_ssm(): ...  # vLLM >=3

def group(anything):
    anything.is_ssm()
