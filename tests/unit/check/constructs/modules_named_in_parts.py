# file: backend/__init__.py
from vllm.platforms import Platform

MODELS = {"One": ("one", "One"), "Two": "models.two:Two", "Three": ".models.three:Three"}

class Mine(Platform): ...

def register(registry, unused):
    for name, (module, cls) in MODELS.items():
        registry.register_model(name, f"{__name__}.models.{module}:{cls}")
    return unused
# file: backend/models/one.py
from vllm.utils import absent
class One: ...
# file: backend/models/two.py
from vllm.utils import absent
class Two: ...
# file: backend/models/three.py
from vllm.utils import absent
class Three: ...
# file: backend/models/four.py
from vllm.utils import absent
# file: backend/loading.py
import importlib

def load():
    for name in ["four"]:
        importlib.import_module(f"backend.models.{name}")
# file: backend/models/unused.py
from vllm.utils import absent  # a variable of this module's name leads nowhere
class Unused: ...
# file: vllm/platforms.py
class Platform: ...
