import vllm.worker
from vllm.worker import Worker, warm_up

_load = Worker.load
_init = Worker.__init__
_later = None
Worker._plain_load = Worker.load

def load(self, path):
    _load(self, path)
    _later(self, path)
    self._plain_load(path)

def init(self):
    warm_up()
    _init(self)

def by_default(self, path, original=Worker.load):
    original(self, path)

def wrapped(original):
    def call(self, path):
        original(self, path)
    return call

def apply():
    global _later
    _later = original = Worker.load

    def call(self, path):
        original(self, path)

    Worker.load = wrapped(Worker.load)

Worker.load = load
Worker.__init__ = init
vllm.worker.warm_up = unknown

class Patch:
    plain_load = Worker.load

    def load(self, path):
        self.plain_load(path)

# No finding, since these run the patch:
Worker.load(Worker(), "path"), vllm.worker.warm_up()

def passed_another(self, path, original=Worker.load):
    original(self, path)

passed_another(1, 2, print)

# No finding, since a function is bound just where a class holds it:
class Bound(Worker):
    plain_stop = Worker.stop
    plain_make = Worker.make
    static = staticmethod(Worker.stop)
    either = Worker.stop

    @classmethod
    def save(cls):
        cls.late_stop = Worker.stop

    def run(self, other: Worker):
        self.on_the_object, self.of_another, self.either = Worker.stop, other.stop, Worker.stop
        self.plain_stop(1), self.late_stop(1), Bound.plain_stop(self, 1), self.plain_make(1)
        self.static(self, 1), self.on_the_object(self, 1), self.of_another(1), self.either(self, 1)
        self.alias(1), self.hook(self, 1)

# file: elsewhere.py
from vllm.worker import Worker

# No finding, since the other module may have patched it by now:
_load = Worker.load
_load(1, "path")

# file: vllm/worker.py
def warm_up(): ...  # vLLM <2
def warm_up(size): ...  # vLLM >=2
def _stop(worker, code): ...  # vLLM <2
def _stop(worker, reason): ...  # vLLM >=2
class Worker:
    alias = _stop
    def __init__(self):  # vLLM <3
        self.hook = _stop
    def __init__(self, rank):  # vLLM >=3
        self.hook = _stop
    def load(self, path): ...  # vLLM <2
    @inference_mode  # vLLM >=2
    def load(self, path, dummy): ...  # vLLM >=2
    def stop(self, code): ...
    @classmethod
    def make(cls, rank): ...
