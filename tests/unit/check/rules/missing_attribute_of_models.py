from vllm.config import ModelConfig, Whole
from vllm.layers import Attention, Linear, put
from vllm.toy import ToyModel

ToyModel.no_release_has_this

class Mine(ToyModel):
    mapper = ToyModel.mapper

    def read(self, config: ModelConfig, whole: Whole):
        self.misspelt
        Attention().misspelt
        config.hidden_size
        whole.model_config.hidden_size

def declared(layer: Attention):
    layer.of_a_subclass

# No finding:
class Fine(ToyModel):
    def read(self, linear: Linear, attention: Attention, other):
        self.named_buffers(), self.requires_grad_(False), ToyModel.register_forward_hook
        super()._load_from_state_dict()
        self.vllm_config, self.do_not_compile, self.original_code(), ToyModel.pooling
        linear.made_up_by_its_method, attention.by_helper, attention.by_any_layer
        other.register_buffer("by_name", None), put(attention, "by_vllms_helper", 1)
        give(self, "by_our_helper", 1)
        self.by_name, attention.by_vllms_helper, self.by_our_helper, self.grafted

def give(owner, name, value):
    setattr(owner, name, value)

class Graft:
    def grafted(self): ...

@unknown
class Decorated(ToyModel):
    def read(self):
        self.anything

# file: vllm/config.py
@dataclass
class ModelConfig:
    model: str = ""
class Whole:
    model_config: ModelConfig
# file: vllm/compiling.py
class Wrapper:
    def original_code(self): ...
def support_torch_compile(cls):
    return _compiled(cls)
def _compiled(cls):
    cls.__bases__ += (Wrapper,)
    def __init__(self, vllm_config):
        self.vllm_config = vllm_config
        self.do_not_compile = True
    cls.__init__ = __init__
def pooled(cls):
    cls.pooling = "last"
# file: vllm/toy.py
from torch import nn
from vllm.compiling import pooled, support_torch_compile
from vllm.config import VllmConfig
@pooled
@support_torch_compile
class ToyModel(nn.Module):
    mapper = {}  # vLLM >=2
    def __init__(self, vllm_config: VllmConfig):
        self.vllm_config = vllm_config
        self.do_not_compile = False  # vLLM <2
# file: vllm/layers.py
import torch
def put(owner, name, value):
    setattr(owner, name, value)
def quantize(layer):
    layer.by_any_layer = 1
class Attention(torch.nn.Module):
    def load(self):
        self.by_helper = self.by_any_layer = 1  # vLLM <2
        put(self, "by_helper", 1)
class Linear(torch.nn.Module):
    quant_method = None
