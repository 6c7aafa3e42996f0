# run: check .
# run: check . --vllm 3.0 --since 1.0
from vllm.runner import Runner


# vllm-compat: copy of vllm.runner:step
def no_base(): ...


# vllm-compat: copy of vllm.runner:later at 1.0
def not_there_yet(): ...


# vllm-compat: copy of vllm.runner:later at 2.5
def unindexed(): ...


class Mine(Runner):
    # vllm-compat: copy of vllm.runner:Runner.step at 0123abc
    def step(self): ...

    # vllm-compat: reviewed up to 0123abc
    def stop(self): ...


# vllm-compat: copy of vllm.runner:later at 2.0
LOOSE = 1
# vllm-compat: reviewed up to 2.0
ALSO_LOOSE = 2


# file: vllm/runner.py
def later(): ...  # vLLM >=2


class Runner:
    def step(self):
        self.refresh()  # vLLM >=2
        return 1

    def stop(self):
        self.refresh()  # vLLM >=2
        return 1
