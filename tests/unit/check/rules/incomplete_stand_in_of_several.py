# run: check .
# run: check . --vllm 3.0
from vllm.runner import Runner

class Drafter:
    def propose(self): ...

class Mine(Runner):
    def __init__(self):
        super().__init__()
        # Told only where the releases span the change, and not for the patched method:
        self.drafter = Drafter()

def profile(self): ...

Runner.profile = profile

# file: vllm/runner.py
class Eagle:
    def attach(self): ...

class Runner:
    def __init__(self):
        self.drafter = choose()
    def step(self):
        self.drafter.propose()
        self.drafter.prepare()  # vLLM >=2
    def load(self):
        getattr(self.drafter, "size", None)  # vLLM >=2
        if isinstance(self.drafter, Eagle):
            self.drafter.attach()  # vLLM >=2
            self.drafter.propose()
    def profile(self):
        self.drafter.propose()
        self.drafter.warm_up()  # vLLM >=2
