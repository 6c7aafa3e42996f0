# file: backend/__init__.py
def register():
    from . import ops, swapping
    return "backend.platform.MyPlatform"

# file: backend/platform.py
from vllm.platforms.interface import Platform, WorkerBase
class MyPlatform(Platform):
    def overriding(self): import vllm.in_an_override
    def called_by_vllm(self): import vllm.in_a_hook
    def is_other_device(self): import vllm.in_an_unused_method
class MyWorker(WorkerBase):
    def for_rpc(self): import vllm.in_a_workers_method

# file: backend/ops.py
import other
def unused(argument): helper(argument)
def helper(argument): import vllm.behind_an_unused_function
def entry_point(): import vllm.in_an_entry_point
def replaced(argument): import vllm.in_a_namesake
@other.register
def decorated(argument): import vllm.in_a_decorated_function
class Unused:
    def __init__(self): import vllm.in_an_unused_class
class Foreign(other.Base):
    def callback(self): import vllm.under_a_foreign_base
class Registry:
    def __init_subclass__(cls): ...
class Registered(Registry):
    def __init__(self): import vllm.in_a_registered_class

# file: backend/swapping.py
import sys
from . import swapped
sys.modules["vllm.swapped"] = swapped
# file: backend/swapped.py
def for_vllm(argument): import vllm.in_a_swapped_module

# file: library/__init__.py
# file: library/api.py
def for_users(argument): import vllm.in_a_library

# file: vllm/platforms/interface.py
class Platform:
    def overriding(self): ...
class WorkerBase: ...
def run(platform, module):
    platform.called_by_vllm()
    module.replaced(1)
