from torch import nn
from vllm.layers import Attention, Mixed, Norm, ToyModel, make

class Mine(ToyModel):
    def __init__(self, vllm_config, has_norm):
        super().__init__(vllm_config=vllm_config, layer_type=int)
        self.attn = Attention()
        self.norm = Norm() if has_norm else None
        self.made, self.mixed = make(), Mixed()

    def forward(self, x, declared: Attention):
        self.attn(x, x)
        self.norm(x, x)
        Attention()(x, cache=x)
        self.inherited(x, x)
        # No finding: these may be of a subclass, or run another implementation.
        self.made(x, x, x), declared(x, x, x), self.mixed(x, x, x)

# No finding: the decorator takes both.
ToyModel(prefix="model")

# file: vllm/layers.py
from torch import nn
@support_torch_compile
class ToyModel(nn.Module):
    def build(self):
        self.inherited = Attention()
    def __init__(self, *, vllm_config): ...  # vLLM <2
    def __init__(self, *, vllm_config, layer_type=None): ...  # vLLM >=2
class Attention(nn.Module):
    def forward(self, x, cache): ...  # vLLM <3
    def forward(self, x): ...  # vLLM >=3
class CustomOp(nn.Module):
    def forward(self, *args, **kwargs): ...
    def forward_cpu(self, *args, **kwargs): ...
class Norm(CustomOp):
    def forward_native(self, x, residual=None): ...  # vLLM <2
    def forward_native(self, x): ...  # vLLM >=2
class Mixed(CustomOp):
    def forward_native(self, x): ...
    def forward_cuda(self, x, y, z): ...
def make() -> Attention: ...
