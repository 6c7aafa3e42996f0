import vllm.layers
from vllm.layers import Block, Model

class PatchedIn(Block):
    def __init__(self, vllm_config): ...

vllm.layers.Block = PatchedIn

# No finding: the call that passes `config` builds vLLM's own class.
class HandedOver(Block):
    def __init__(self, vllm_config): ...

Model(layer_type=HandedOver)

# file: vllm/layers.py
from torch import nn
class Block(nn.Module):
    def __init__(self, vllm_config): ...  # vLLM <2
    def __init__(self, vllm_config, config=None): ...  # vLLM >=2
class Model(nn.Module):
    def __init__(self, layer_type):
        self.layer = layer_type(None)
        self.draft = Block(None, config=None)  # vLLM >=2
