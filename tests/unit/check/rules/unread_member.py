from vllm.model_executor.models.registry import ModelRegistry
from vllm.model_executor.models.toy import ToyForCausalLM, ToyModel

class Inner(ToyModel):
    hf_to_vllm_mapper = {}
    fused = True
    def named_parameters(self): ...

class Outer(ToyForCausalLM):
    hf_to_vllm_mapper = Inner.hf_to_vllm_mapper
    padding_modules = []
    skipped_patterns = []
    def get_expert_mapping(self): ...
    # No finding: it is yet to come, vLLM still reads it, and we do.
    supports_more = True
    packed = {}
    ours = 1

def refit(model: ToyModel, listing):
    model.named_parameters = listing
    return Outer.ours

# No finding:
class Applying(ToyModel):
    hf_to_vllm_mapper = {}
    def load_weights(self, weights): ...
    def named_buffers(self): ...

ModelRegistry.register_model("Outer", Outer)

# file: vllm/model_executor/__init__.py
# file: vllm/model_executor/models/__init__.py
# file: vllm/model_executor/models/registry.py
class _ModelRegistry:
    def register_model(self, model_arch, model_cls): ...
ModelRegistry = _ModelRegistry()
# file: vllm/model_executor/models/toy.py
from torch import nn
class ToyModel(nn.Module):
    hf_to_vllm_mapper = {}  # vLLM >=2
    fused = False  # vLLM >=3
    def __init__(self):
        self.width = 2 if self.fused else 1  # vLLM >=3
        self.height = 1
    def load_weights(self, weights):
        return self.named_parameters()  # vLLM <2
        return load(self, self.hf_to_vllm_mapper)  # vLLM >=2
class ToyForCausalLM(nn.Module):
    hf_to_vllm_mapper = {}  # vLLM >=2
    padding_modules = packed = ours = None  # vLLM <3
    supports_more = False  # vLLM >=3
    def load_weights(self, weights): ...
# file: vllm/loader.py
def load(model):
    getattr(model, "packed", None)
    getattr(model, "skipped_patterns", None)  # vLLM <2
    getattr(model, "get_expert_mapping", None)  # vLLM <3
