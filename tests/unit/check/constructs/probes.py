import importlib.util
import other
import vllm.utils
from vllm.config import CacheConfig
from vllm.engine import Engine
from vllm_compat import Gate, has_attribute, has_field, has_module, has_parameter

if hasattr(vllm.utils, "old"): import vllm.gone
if not hasattr(CacheConfig, "swap_space"): import vllm.gone
if getattr(vllm.utils, "old", None): import vllm.gone
if getattr(vllm.utils, "old", False) is False: import vllm.gone
if importlib.util.find_spec("vllm.late"): import vllm.gone
if importlib.util.find_spec("vllm.late") is not None: import vllm.gone
if has_module("vllm.late"): import vllm.gone
if has_attribute("vllm.utils:new"): import vllm.gone
if has_attribute("vllm.config:CacheConfig", "swap_space"): import vllm.gone
if has_attribute(vllm.utils, "new"): import vllm.gone
if has_field(CacheConfig, "swap_space"): import vllm.gone
if has_parameter(CacheConfig, "swap_space"): import vllm.gone
if has_parameter("vllm.utils:grows", "b"): import vllm.gone
if Gate.probe(has_module, "vllm.late"): import vllm.gone

def on_instances(engine: Engine):
    if hasattr(engine, "stats"): import vllm.gone
    if hasattr(engine, "set_by_the_plugin"): import vllm.gone

# These say nothing about the release.
if has_module("other"): import vllm.gone
if hasattr(other, "name"): import vllm.gone
if other.has_room(CacheConfig, "x"): import vllm.gone

# No finding:
if hasattr(CacheConfig, "never"): import vllm.gone
if has_parameter(vllm.utils.variable, "b"): import vllm.gone

# file: vllm/late.py >=3
# file: vllm/utils.py
from .engine import Engine
variable = Engine()
def grows(a): ...  # vLLM <2
def grows(a, b): ...  # vLLM >=2
