import vllm.layers
from vllm.layers import Experts, Kept, Experts as Alias

class Mine(Experts): ...
class ByAttribute(vllm.layers.Experts): ...

def test(layer):
    isinstance(layer, Experts)
    issubclass(layer, (Kept, Alias))
    isinstance(layer, Kept | Experts)
    Experts.mapping
    # No finding:
    Experts(), Experts.cache_clear, isinstance(layer, Kept), isinstance(layer, test)

# file: vllm/layers.py
class Kept: ...
class Experts:  # vLLM <3
    def mapping(self): ...
def Experts(): ...  # vLLM >=3
