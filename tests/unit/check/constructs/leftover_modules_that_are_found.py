# file: backend/__init__.py
import pkgutil
from vllm.platforms.interface import Platform

class MyPlatform(Platform): ...

for each in pkgutil.iter_modules(__path__):
    __import__(f"{__name__}.{each.name}")

# file: backend/found.py
import vllm.in_a_found_module

# file: vllm/platforms/interface.py
class Platform: ...
