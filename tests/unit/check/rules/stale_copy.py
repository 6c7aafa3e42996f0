# run: check .
# run: check . --vllm 3.0 --since 2.0
from vllm.runner import Runner

from vllm_compat import vllm_version_is


# vllm-compat: copy of vllm.runner:steady at 1.0
def steady(): ...


# vllm-compat: copy of vllm.runner:once at 1.0
def changed_once(): ...


# vllm-compat: copy of vllm.runner:once at 2.0
def in_step_and_older_releases_differ(): ...


# vllm-compat: copy of vllm.runner:twice at 1.0
def changed_twice(): ...


# vllm-compat: copy of vllm.runner:twice at 1.0
# vllm-compat: reviewed up to 2.0
def accepted_once(): ...


# vllm-compat: copy of vllm.runner:twice at 1.0
def silenced(): ...  # vllm-compat: ignore[stale-copy]


# vllm-compat: copy of vllm.runner:reverted at 1.0
def changed_back(): ...


# vllm-compat: copy of vllm.runner:widened at 1.0
def new_parameter(): ...


# vllm-compat: copy of vllm.runner:removed at 1.0
def gone(): ...


# vllm-compat: copy of vllm.runner:pad at 1.0
def moved_and_then_changed(): ...


if vllm_version_is("1.0"):
    # vllm-compat: copy of vllm.runner:once at 1.0
    def only_for_its_base(): ...


class Mine(Runner):
    # vllm-compat: copy of vllm.runner:Runner.step at 1.0
    def step(self):
        return self.size


# vllm-compat: copy of vllm.runner:Runner at 1.0
class Whole(Runner):
    def step(self):
        return self.size


# file: vllm/runner.py
from vllm.padding import pad  # vLLM >=2


def steady(x):
    "Only this changes."  # vLLM >=2
    return x


def once(x):
    print(x)
    x += 1  # vLLM >=2


def twice(x):
    print(x)
    x += 1  # vLLM >=2
    x += 2  # vLLM >=3


def reverted(x):
    print(x)
    x += 1  # vLLM ==2.0


def widened(x): ...  # vLLM <3
def widened(x, y=1): ...  # vLLM >=3
def removed(x): ...  # vLLM <2
def removed(x, y): ...  # vLLM ==2.0


def pad(rows, width):  # vLLM <2
    return [row + [0] * (width - len(row)) for row in rows if len(row) <= width and row]


class Runner:
    limit = 1  # vLLM <2
    limit = 2  # vLLM >=2

    def __init__(self):
        self.size = 1

    def step(self):
        self.refresh()  # vLLM >=3
        return self.size

    def refresh(self): ...  # vLLM >=3


# file: vllm/padding.py >=2
def pad(rows, width):
    width += 1  # vLLM >=3
    return [row + [0] * (width - len(row)) for row in rows if len(row) <= width and row]
