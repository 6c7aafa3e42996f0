# run: check . --vllm 2.0,3.0 --fix --unsafe-fixes
import vllm.work
from vllm.work import Worker, run


class Mine(Worker):
    def _warm_up(self, size):
        return super()._warm_up(size) + 1


def replacement(value):
    return value


vllm.work._prepare = replacement
run(1, 2, 3)
run(*[1], fast=True)
run((width := 1), 2)


# file: vllm/work.py
class Worker:
    def _warm_up(self, size):  # vLLM <2
        self.sizes = sorted({size, size * 2, size * 4})
        return len(self.sizes)

    def warm_up(self, size):  # vLLM >=2
        self.sizes = sorted({size, size * 2, size * 4})
        return len(self.sizes)

    def start(self):
        return self._warm_up(8)  # vLLM <2
        return self.warm_up(8)  # vLLM >=2


def _prepare(value):  # vLLM <2
    return sorted(each * 2 for each in value if each is not None and each > 0)[:10]


def prepare(value):  # vLLM >=2
    return sorted(each * 2 for each in value if each is not None and each > 0)[:10]


def run(width, height, fast=False): ...  # vLLM <2
def run(height, width): ...  # vLLM >=2
