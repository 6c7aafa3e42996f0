from vllm.bases import Processor

class Mine(Processor):
    def validate(self): ...
    def refused(self): ...
    def respond(self): ...

# file: vllm/bases.py
class Processor:
    kind = 0
    def validate(self): ...  # vLLM <2
    def refused(self): ...  # vLLM <2
    def respond(self): ...  # vLLM <2
    def merge(self):  # vLLM >=2
        old = getattr(self, "validate", None)  # vLLM ==2.0
        return old() if old else None  # vLLM ==2.0
        return 0  # vLLM >=3
    def start(self):  # vLLM >=2
        if hasattr(self, "refused"):  # vLLM >=2
            raise ValueError("It has moved.")  # vLLM >=2
