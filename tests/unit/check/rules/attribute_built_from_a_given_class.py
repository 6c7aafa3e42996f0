from vllm.engine import Core

def size(core: Core):
    return core.executor.batches

# No finding: the first stays, and a subclass may have the second.
def others(core: Core):
    return core.executor.stop(), core.executor.of_a_subclass

# file: vllm/engine.py
class Executor:
    batches = 1  # vLLM <2
    def stop(self): ...
class Core:
    def __init__(self, executor_class: type[Executor]):
        self.executor = executor_class()
