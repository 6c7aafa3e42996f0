from vllm.config import CacheConfig
from vllm.options import Options

def write(cache: CacheConfig):
    cache.swap_space = 0

# No finding: it is filled in on purpose.
def fill(options: Options):
    if not hasattr(options, "depth"):
        options.depth = 0

# file: reader.py
from vllm.config import CacheConfig
from vllm.options import Options

def read(cache: CacheConfig, options: Options):
    return cache.swap_space, options.depth

# file: patching.py
import vllm.layers
import vllm.utils

original = vllm.utils.old
vllm.utils.old = vllm.layers.old = lambda first: original(first)

# file: importing.py
from vllm.layers import old

# file: vllm/layers.py
from .utils import old  # vLLM <2
# file: vllm/options.py
from dataclasses import dataclass
@dataclass
class Options:
    width: int = 0
    depth: int = 0  # vLLM <2
