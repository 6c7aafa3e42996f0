from vllm.runners import Mixin, Steady

class Text(Mixin): ...
class Pooling(Mixin): ...

class Host:
    def start(self, pools):
        kind = Text
        if pools:
            kind = Pooling
        self.runner = kind()
        self.other = Text() if pools else Steady()

    def stop(self, either: Text | Pooling, unknown):
        self.runner.shut_down()
        either.shut_down()
        # No finding, since one of them has it or isn't known:
        self.other.shut_down(), (either if unknown else unknown).shut_down()

# file: vllm/runners.py
class Mixin:
    def run(self): ...
    def shut_down(self): ...  # vLLM <2
class Steady:
    def shut_down(self): ...
