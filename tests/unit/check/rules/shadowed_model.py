from vllm.model_executor.models.registry import ModelRegistry

MODELS = {"Gained": "plugin:One", "Later": "plugin:Two", "Ours": "plugin:Three"}

def register(other):
    ModelRegistry.register_model("Gained", "plugin:One")
    for name, address in MODELS.items():
        ModelRegistry.register_model(name, address)
    for name, address in [("Later", "plugin:Two")]:
        ModelRegistry.register_model(model_arch=name, model_cls=address)
    # No finding:
    ModelRegistry.register_model("Always", "plugin:Four")
    ModelRegistry.register_model("Extended", "plugin:Five")
    other.register_model("Gained", "plugin:One")

def extend():
    import vllm.model_executor.models.extended

# file: careful.py
from vllm.model_executor.models.registry import ModelRegistry

if "Gained" not in ModelRegistry.get_supported_archs():
    ModelRegistry.register_model("Gained", "plugin:One")

# file: vllm/model_executor/__init__.py
# file: vllm/model_executor/models/__init__.py
# file: vllm/model_executor/models/registry.py
class _ModelRegistry:
    def register_model(self, model_arch, model_cls): ...
    def get_supported_archs(self): ...
ModelRegistry = _ModelRegistry()
_MODELS = {
    "Always": ("always", "Always"),
    "Gained": ("gained", "Gained"),  # vLLM >=2
    "Extended": ("extended", "Extended"),  # vLLM >=2
    "Later": ("later", "Later"),  # vLLM >=3
}
# file: vllm/model_executor/models/extended.py
