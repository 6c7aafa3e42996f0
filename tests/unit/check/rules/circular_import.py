def register(is_there):
    return "device.Device" if is_there else None

# file: device.py
from typing import TYPE_CHECKING
from vllm.params import Params
from vllm.layers import norm
from vllm.platforms import Platform
# No finding:
from vllm.quiet import Quiet
if TYPE_CHECKING:
    from vllm.settings import Settings

class Device(Platform):
    def check(self):
        from vllm.settings import Settings

from vllm.settings import Settings

# file: faked.py
# No finding: vLLM doesn't load this one.
from vllm.params import Params
from vllm.platforms import Platform

class Faked(Platform): ...

# file: vllm/platforms/__init__.py
from .interface import Platform
current_platform: Platform
# file: vllm/platforms/interface.py
class Platform: ...
# file: vllm/params.py
from .quiet import Quiet
from .settings import Settings  # vLLM >=2
class Params: ...
# file: vllm/settings.py
from vllm.platforms import current_platform
class Settings: ...
# file: vllm/layers/__init__.py
from ..settings import *  # vLLM >=3
# file: vllm/layers/norm.py
def norm(): ...
# file: vllm/quiet.py
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    from .settings import Settings
class Quiet:
    def load(self):
        from .settings import Settings
