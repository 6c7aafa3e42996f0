from vllm import state
from vllm.runner import Runner

from helpers import Patch


class RunnerPatch(Patch[Runner]):
    _saved_step = Runner.step
    _saved_split = Runner.split
    _saved_retire = Runner.retire
    limit = 4

    def __init__(self):
        self.drafter = Drafter()

    def step(self, batch):
        self.drafter.propose(batch)  # the patch's own, and not vLLM's drafter
        self.prepare(batch)
        self.extra(self.width)
        return self._saved_step(batch)

    def retire(self): ...

    def warm_up(self): ...

    def flush(self): ...

    def extra(self, width):
        self.flush()
        first, second = self._saved_split()
        self.load("only the patch takes this")

    def load(self, path=None): ...

    @classmethod
    def create(cls, name): ...


class StatePatch(Patch[state]):
    GROUP = None

    def start(size): ...


class Drafter:
    def propose(self, batch): ...


def elsewhere(runner: Runner):
    from vllm.state import GROUP

    runner.extra(runner.limit)
    runner.load("only the patch takes this")
    state.start(GROUP)


RunnerPatch.apply()
StatePatch.apply()


# file: helpers.py
class Patch:
    def __class_getitem__(cls, target: "Patchable"):
        return type(cls.__name__, (cls,), {"_target": target})

    @classmethod
    def apply(cls):
        target = cls._target
        for name, member in cls.__dict__.items():
            if name in ("_target", "__module__"):
                continue
            setattr(target, name, member)


# file: vllm/state.py
def start(size): ...  # vLLM <3
def start(size, rank): ...  # vLLM >=3
def boot():
    start(1)  # vLLM <3
    start(1, 0)  # vLLM >=3

# file: vllm/runner.py
class Drafter:
    def propose(self): ...
class Runner:
    limit = 1  # vLLM <2
    def __init__(self):
        self.drafter: Drafter = Drafter()
        self.width = 1  # vLLM <2
    def prepare(self, batch): ...  # vLLM <2
    def prepare(self): ...  # vLLM >=2
    def step(self, batch): ...  # vLLM <3
    def step(self, batch, grammar): ...  # vLLM >=3
    def retire(self): ...  # vLLM <2
    def warm_up(self): ...  # vLLM <2
    def flush(self): ...  # vLLM <2
    def load(self): ...
    def split(self) -> tuple[int, int]: ...  # vLLM <3
    def split(self) -> tuple[int, int, int]: ...  # vLLM >=3
    @staticmethod
    def create(name): ...
