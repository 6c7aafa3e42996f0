# run: diff 1.0 2.0 vllm.api
# run: diff 2.0 1.0 api:Pool
# run: history Pool.take
# run: history vllm.api.changes_kind
# run: history vllm.api:returns

# file: vllm/api.py
from typing import Optional
def appends(a): ...  # vLLM <2
def appends(a, b=None): ...  # vLLM >=2
def inserts(a, c): ...  # vLLM <2
def inserts(a, b, c): ...  # vLLM >=2
def drops(a, b): ...  # vLLM <2
def drops(a): ...  # vLLM >=2
def reorders(a, b): ...  # vLLM <2
def reorders(b, a): ...  # vLLM >=2
def defaults(a=1, b="x", c=(), d=-1, e=Mode.FAST, f="two words"): ...  # vLLM <2
def defaults(a=2, b="y", c=[], d=-2, e=Mode.SLOW, f=make()): ...  # vLLM >=2
def markers(a, b): ...  # vLLM <2
def markers(a, /, *, b): ...  # vLLM >=2
def variadic(a): ...  # vLLM <2
def variadic(a, *args, flag=False, **kwargs): ...  # vLLM >=2
def respelt(a: Optional["int"]): ...  # vLLM <2
def respelt(a: int | None): ...  # vLLM >=2
def returns(): ...  # vLLM !=2
class changes_kind: ...  # vLLM <2
def changes_kind(): ...  # vLLM ==2
changes_kind = make()  # vLLM >2
class Pool:
    def __init__(self, size): ...  # vLLM <2
    def __init__(self, size, device): ...  # vLLM >=2
    def take(self, count): ...  # vLLM <2
    def take(self, count, wait=True): ...  # vLLM ==2
    def drain(self): ...  # vLLM <2
