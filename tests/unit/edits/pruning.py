# run: check . --vllm 2.0,3.0 --prune
import vllm
from flags import IS_OLD
from packaging.version import Version
from vllm.work import Worker, run
from vllm_compat import adapt_call, adapt_override, vllm_version_is, vllm_version_matches

if IS_OLD: first = 1
else: first = 2

def chains(mode):
    if mode:
        a = 1
    elif IS_OLD:
        a = 2
    elif mode is None:
        a = 3
    elif not IS_OLD:  # a comment
        a = 4
    else:
        a = 5
    if mode:
        b = 1
    elif vllm_version_is("0.9.0"):
        b = 2
    return (a or b) if Version(vllm.__version__) >= Version("1.5") else b

def emptied():
    if IS_OLD:
        return 1
    if vllm_version_is("1.0"):
        print()

def operands(mode, other):
    if IS_OLD or (mode and other) or other: ...
    if mode and IS_OLD:
        print()
    if mode() and IS_OLD: ...
    if not IS_OLD:
        # Its comment.
        @print
        def inner(): ...

def generator(is_old):
    if IS_OLD:
        yield
    if is_old: ...
    if vllm_version_matches("<3"): ...
    if hasattr(vllm, "work"): ...
generator(IS_OLD)

try:
    from vllm.work import added
except ImportError:
    from vllm.work import dropped as added
try:
    from vllm.work import run as optional
except ImportError:
    optional = None

class Mine(Worker):
    @adapt_override
    def step(self, batch, cache):
        return super().step(batch, cache)

    @adapt_override
    def stop(self):
        return super().stop()

adapt_call(run)(1), adapt_call(run, hints=["more"])(1, more=2)

# file: flags.py
from vllm_compat import vllm_version_matches
IS_OLD = vllm_version_matches("<2")

# file: vllm/work.py
def added(): ...  # vLLM >=2
def dropped(count): ...  # vLLM <2
def run(count): ...
class Worker:
    def step(self, batch): ...  # vLLM <2
    def step(self, batch, cache): ...  # vLLM >=2
    def stop(self): ...  # vLLM <3
    def stop(self, force=False): ...  # vLLM >=3
