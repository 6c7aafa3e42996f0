import extensions
import extensions as again
from extensions import ADDRESSES, Reexported

def start(engine, chosen, fallback="extensions.ByDefault"):
    engine(worker_extension_cls=chosen or fallback)
    engine(worker_extension_cls=extensions.NAME)
    engine(worker_extension_cls=ADDRESSES["keyed"])
    engine(worker_extension_cls=("unused", "extensions.Indexed")[1])
    engine(worker_extension_cls=Reexported.__module__ + "." + again.Reexported.__name__)
    engine(["--worker-extension-cls=extensions.OnAFlag"])
    for each in [extensions.Looped]:
        engine(worker_extension_cls=f"{each.__module__}.{each.__qualname__}")

    # No finding:
    engine(worker_extension_cls=f"{chosen}.Unnamed")
    engine(worker_extension_cls=forever())

def forever():
    return forever()

# file: extensions.py
NAME = "extensions:Constant"
ADDRESSES = {"keyed": "extensions.Keyed", "other": "extensions.Unnamed"}

class ByDefault: begin = None
class Constant: begin = None
class Keyed: begin = None
class Indexed: begin = None
class Reexported: begin = None
class OnAFlag: begin = None
class Looped: begin = None
class Unnamed: begin = None

# file: vllm/v1/worker/gpu_worker.py
class Worker:
    def begin(self): ...  # vLLM >=2
    def end(self): ...
