# file: backend/__init__.py
def register():
    return "backend.platform.MyPlatform"

# file: backend/platform.py
from vllm import envs
from vllm.platforms.interface import Platform

class MyPlatform(Platform):
    def get_attn_backend_cls(cls, use_v1):
        if not envs.VLLM_USE_V1:
            import vllm.only_for_v0
        if use_v1:
            return "backend.named.Backend"
        return "backend.for_v0.Backend"

# file: backend/named.py
import vllm.in_a_named_module

# file: backend/for_v0.py
import vllm.in_a_module_for_v0

# file: backend/left_over.py
import vllm.in_a_leftover
from . import behind_it

def helper(needed): ...

# file: backend/behind_it.py
import vllm.behind_a_leftover

# file: backend/entry.py
def register(): import vllm.in_an_entry_point

# file: backend/__main__.py
import vllm.in_a_script

# file: backend/parser.py
import vllm.beside_a_plug_in
from vllm.parsers import ToolParser
class MyParser(ToolParser): ...

# file: library/__init__.py
# file: library/optional.py
import vllm.in_a_library

# file: vllm/platforms/interface.py
class Platform:
    def get_attn_backend_cls(cls, use_v1): ...

# file: vllm/parsers.py
class ToolParser: ...

# file: vllm/envs.py
VLLM_USE_V1 = True
