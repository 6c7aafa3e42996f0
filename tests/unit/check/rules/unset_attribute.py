from dataclasses import dataclass
from vllm.runner import Runner

class Skips(Runner):
    def __init__(self):
        self.size = 1

@dataclass
class Record(Runner):
    size: int

# No finding:
class Calls(Runner):
    def __init__(self):
        super().__init__()

class CallsByName(Runner):
    def __init__(self):
        Runner.__init__(self)

class SetsThem(Runner):
    def __init__(self):
        self.size = self.events = self.device = self.lazy = 1

class Forwards(Runner):
    def __init__(self): ...
    def __getattr__(self, name): ...

class CallsAnother(Runner):
    def __init__(self, base):
        base.__init__(self)

# file: vllm/runner.py
class Runner:
    shared = 0
    def __init__(self):
        self.size = 1
        self.events = []  # vLLM >=2
        self.device = 0  # vLLM >=3
        self.shared = 1  # vLLM >=2
        self._unread = 1  # vLLM >=2
        self._optional = 1  # vLLM >=2
    def step(self):
        self.events.append(self.size)  # vLLM >=2
        getattr(self, "_optional", None)
        return self.shared

def place(runner):
    print(runner)
    return runner.device  # vLLM >=3
