from vllm.worker import Worker, count

class Mine(Worker):
    def warm_up(self):
        print("ready")
    def spec(self):
        return self, 1
    # No finding:
    def optional(self):
        print("ready")

count() - 1

# file: vllm/worker.py
from dataclasses import dataclass
Spec = tuple  # vLLM <2
@dataclass  # vLLM >=2
class Spec:  # vLLM >=2
    size: int
class Worker:
    def warm_up(self) -> None: ...  # vLLM <2
    def warm_up(self) -> float: ...  # vLLM >=2
    def optional(self) -> None: ...  # vLLM <2
    def optional(self) -> float | None: ...  # vLLM >=2
    def spec(self) -> Spec: ...
def count() -> int: ...  # vLLM <3
def count() -> list[int]: ...  # vLLM >=3
