# run: check . --vllm 1.0,3.0 --fix --unsafe-fixes
import types
import vllm.work
from vllm.work import Worker

def onto(target):
    def apply(cls):
        for name, member in vars(cls).items():
            setattr(target, name, member)
        return cls
    return apply

@onto(Worker)
class Patch:
    _stop = Worker.stop
    _pause = Worker.pause

    def step(self, job):
        return job

    @staticmethod
    def size(job):
        return job

    @classmethod
    def kind(cls, job):
        return job

    def stop(self, job):
        return [self._stop(job)]

    def pause(self, job):
        return [Patch._pause(self, job)]

def bound(self, job):
    return job

def install(worker: Worker):
    worker.rest = types.MethodType(bound, worker)

class Launcher:
    def __getitem__(self, grid):
        return self.launch

    def launch(self, job):
        job.clear()

vllm.work.fill_kernel = Launcher()

# file: vllm/work.py
import triton
class Worker:
    def step(self, job): return job  # vLLM <2
    def step(self, job, trace=None): return job  # vLLM >=2
    def size(self, job): return job  # vLLM <2
    def size(self, job, trace=None): return job  # vLLM >=2
    def kind(self, job): return job  # vLLM <2
    def kind(self, job, trace=None): return job  # vLLM >=2
    def stop(self, job): return job  # vLLM <2
    def stop(self, job, why=None): return why  # vLLM >=2
    def pause(self, job): return job  # vLLM <2
    def pause(self, job, why=None): return why  # vLLM >=2
    def rest(self, job): return job  # vLLM <2
    def rest(self, job, trace=None): return job  # vLLM >=2
    def loop(self, job):  # vLLM >=2
        self.step(job, 1), self.size(job, 1), self.kind(job, 1), self.rest(job, 1)
        self.stop(job, why=1), self.pause(job, why=1)
@triton.jit
def fill_kernel(job): return job  # vLLM <2
def fill_kernel(job, stride): return job * stride  # vLLM >=2
