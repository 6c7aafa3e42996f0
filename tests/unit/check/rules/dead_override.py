import other
from vllm.bases import Model, Runner, WorkerBase

class Mine(Runner):
    def dropped(self):
        return super().dropped()
    # No finding:
    def late(self): ...
    def never(self): ...
    def used_here(self): ...
    def forward(self): ...

def use(mine):
    mine.used_here()

class Shadowed(Runner):
    def namesake(self): ...
    # No finding: a subclass or its mixin calls these.
    def by_an_heir(self): ...
    def by_a_mixin(self): ...

class Unrelated:
    def namesake(self): ...
    def run(self):
        return self.namesake()

class Mixin:
    def by_a_mixin(self): ...
    def run(self):
        return self.by_a_mixin()

def call(anything, runner: Runner):
    return anything.make().on_anything(), hasattr(runner, "on_a_base") and runner.on_a_base()

# No finding: the calls may be on one of these.
class Called(Runner):
    def on_anything(self): ...
    def on_a_base(self): ...

class Mixed(Shadowed, Mixin):
    @classmethod
    def make(cls):
        return cls.by_an_heir

class MyWorker(WorkerBase):
    def gone(self): ...
    # No finding: vLLM's own worker still has it.
    def sleep(self): ...

class MyModel(Model):
    def gone(self): ...
    # No finding: vLLM calls it by name.
    def embed(self): ...

class Hidden(other.make(), Runner):
    def dropped(self): ...

# file: vllm/bases.py
import torch.nn as nn
class Runner:
    kind = 0
    def dropped(self): ...  # vLLM <2
    def used_here(self): ...  # vLLM <2
    def forward(self): ...  # vLLM <2
    def namesake(self): ...  # vLLM <2
    def on_anything(self): ...  # vLLM <2
    def on_a_base(self): ...  # vLLM <2
    def by_an_heir(self): ...  # vLLM <2
    def by_a_mixin(self): ...  # vLLM <2
    def late(self): ...  # vLLM >=3
class WorkerBase:
    kind = 0
    def gone(self): ...  # vLLM <3
    def sleep(self): ...  # vLLM <3
class Model(nn.Module):
    kind = 0
    def gone(self): ...  # vLLM <3
    def embed(self): ...  # vLLM <3
def run(model):
    model.embed()
# file: vllm/v1/worker/gpu_worker.py
class Worker:
    def sleep(self): ...
