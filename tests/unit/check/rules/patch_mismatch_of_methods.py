from vllm.api import Runner
from vllm_compat import PatchSet

class Own:
    def step(self, a): ...

def none(): ...
def two(a, b): ...

@PatchSet("mine").replace("vllm.api:Runner.measure", reason="")
def measure(a, b): ...

class Holder:
    def step(self, a): ...

Runner.step = Holder.step

# No finding: the class is the plugin's own.
Own.step = none

# file: vllm/api.py
class Runner:
    def step(self, a): ...  # vLLM <2
    def step(self, a, b): ...  # vLLM >=2
    @staticmethod
    def measure(a, b): ...  # vLLM <3
    def measure(a, b, c): ...  # vLLM >=3
