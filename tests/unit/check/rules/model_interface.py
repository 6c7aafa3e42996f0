from torch import nn
from vllm.model_executor.models.interfaces import MixtureOfExperts, SupportsMultiModal
from vllm.model_executor.models.registry import ModelRegistry

class Base(nn.Module):
    def forward(self, input_ids, positions): ...
    def load_weights(self, weights): ...

class Old(Base):
    def get_input_embeddings(self, input_ids): ...
    def compute_logits(self, hidden_states, sampling_metadata): ...

class Pictures(Base, SupportsMultiModal):
    def embed_multimodal(self): ...

class Experts(nn.Module, MixtureOfExperts):
    num_experts = 8
    def compute_logits(self, hidden_states): ...
    def load_weights(self, weights): ...

# No finding:
class Draft(nn.Module):
    def forward(self, input_ids, positions, hidden_states): ...
    def compute_logits(self, hidden_states, step): ...

class NoEncoder(Base, SupportsMultiModal, MixtureOfExperts): ...

class Foreign(unknown.Model):
    def forward(self, input_ids, positions): ...
    def compute_logits(self, *states): ...

class Unregistered(Base):
    def compute_logits(self, hidden_states, sampling_metadata): ...

ModelRegistry.register_model("Old", Old)
ModelRegistry.register_model("Pictures", "plugin:Pictures")
for name in ("Experts", "plugin:Draft", "plugin:NoEncoder", "plugin:Foreign"):
    ModelRegistry.register_model(name, f"{__name__}:{name}")

# file: vllm/model_executor/__init__.py
# file: vllm/model_executor/models/__init__.py
# file: vllm/model_executor/models/registry.py
class _ModelRegistry:
    def register_model(self, model_arch, model_cls): ...
ModelRegistry = _ModelRegistry()
# file: vllm/model_executor/models/interfaces_base.py
from typing import Protocol
class VllmModel(Protocol):
    def forward(self, input_ids, positions) -> Tensor: ...
    def embed_input_ids(self, input_ids) -> Tensor: ...  # vLLM >=2
class VllmModelForTextGeneration(VllmModel):
    def compute_logits(self, hidden_states, sampling_metadata) -> Tensor: ...  # vLLM <2
    def compute_logits(self, hidden_states) -> Tensor: ...  # vLLM >=2
def check(model):
    getattr(model, "embed_input_ids", None)  # vLLM >=2
    getattr(model, "get_input_embeddings", None)  # vLLM <3
    return True
# file: vllm/model_executor/models/interfaces.py
from typing import Protocol
class SupportsMultiModal(Protocol):
    def get_multimodal_embeddings(self) -> list: ...  # vLLM <2
    def embed_multimodal(self) -> list: ...  # vLLM >=2
    def count_tokens(self) -> int: ...  # vLLM >=2
class MixtureOfExperts(Protocol):
    is_moe = True
    num_experts: int
    moe_layers: list  # vLLM >=3
