# run: diff 1.0 2.0
# run: history travels
# run: history vllm.whole
# run: history Settings

# file: vllm/source.py
def travels(a, b): ...  # vLLM <2
def only_a_namesake(a, b, c): ...  # vLLM <2
def forwarded(a): ...  # vLLM <2
from .target import forwarded  # vLLM >=2
def _made_public(a, b): ...  # vLLM <2
def made_public(a, b): ...  # vLLM >=2
def twin(a):  # vLLM <2
    return sorted(value * value for value in a if value is not None and value > 0)[:10] + [1]
def same_body(values):  # vLLM <2
    return sorted(value * value for value in values if value is not None and value > 0)[:10]
class Aliased: ...  # vLLM <2
class Successor: ...  # vLLM >=2
Aliased = Successor  # vLLM >=2
class BlockManager:  # vLLM <2
    a = b = c = d = e = 0
class BlocksManager:  # vLLM >=2
    a = b = c = d = e = f = 0
class Unrelated:  # vLLM <2
    g = h = i = j = 0
class Different:  # vLLM >=2
    g = h = i = j = 0
def now_foreign(a): ...  # vLLM <2
from other import now_foreign  # vLLM >=2
class Settings: ...
logger = make()  # vLLM <2
# file: vllm/target.py >=2
def travels(a, b, c=0): ...  # vLLM <3
def forwarded(a): ...
def twin(a):
    return sorted(value * value for value in a if value is not None and value > 0)[:10] + [1]
def under_a_new_name(values):
    return sorted(value * value for value in values if value is not None and value > 0)[:10]
logger = make()
# file: vllm/apart.py >=2
def only_a_namesake(x, y, z): ...
def twin(a): ...
class Settings: ...
# file: vllm/further.py >=3
def travels(a, b, c=0): ...
# file: vllm/whole.py <2
def first(a): ...
def second(a): ...
def rewritten(a, b, c): ...
# file: vllm/package/whole.py >=2
def first(a): ...
def second(a): ...
def rewritten(x, y, z): ...
