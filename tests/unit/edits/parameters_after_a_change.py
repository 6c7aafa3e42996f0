# run: check . --vllm 3.0 --fix --unsafe-fixes
from vllm.work import Worker, run
import vllm.work

class Passing(Worker):
    def __init__(self, config, keep):
        super().__init__(config, keep)
        self.keep.clear()

    def step(self, batch, last=0):
        return super().step(batch, last=last)

    def stop(
        self,
        reason,  # why
    ):
        Worker.stop(self, reason)

class Child(Passing):
    def step(self, batch, last=0):
        return super().step(batch, last=last)

class Own(Worker):
    def step(self, batch, last=0): return batch

    def stop(self, reason):
        print(reason)

class Generating(Worker):
    def stop(self, reason):
        yield super().stop(reason)

def calls(count, other, table):
    size = 3
    run(count, other)
    run((count), scale=other, **table)
    run(*table)
    run(count=count, scale=2)

saved = vllm.work.finish
def wrapping(job):
    return saved(job)
vllm.work.finish = wrapping

def replacing(job):
    return None
vllm.work.cancel = replacing

# file: vllm/work.py
class Worker:
    def __init__(self, config, keep):
        self.config = config
        self.keep = keep  # vLLM <2
    def step(self, batch, last=0): ...  # vLLM <2
    def step(self, batch, cache=None, last=0): ...  # vLLM >=2
    def stop(self, reason): ...  # vLLM <2
    def stop(self, reason, force=False): ...  # vLLM >=2
def run(count, scale): ...  # vLLM <2
def run(count, size, scale): ...  # vLLM >=2
def finish(job): ...  # vLLM <2
def finish(job, quietly=False): ...  # vLLM >=2
def cancel(job): ...  # vLLM <2
def cancel(job, now=False): return now  # vLLM >=2
def loop(worker, job):
    worker.step(job, last=1)  # vLLM <2
    worker.step(job, cache=job, last=1)  # vLLM >=2
    worker.stop(job, force=True)  # vLLM >=2
    finish(job, quietly=True)  # vLLM >=2
    cancel(job, now=True)  # vLLM >=2
