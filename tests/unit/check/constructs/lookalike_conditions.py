# Each resembles a check of the release, and is none. So its code may run on any release.
import other
from vllm.api import names, pair, steady
from vllm.engine import Engine
import vllm.utils

def is_ready(): ...
def always():
    if other.flag:
        return True
    return True

if other.is_vllm_installed(): import vllm.gone
if other.torch_version_at_least("2.0"): import vllm.gone
if is_ready(): import vllm.gone
if other.Record.__annotations__: import vllm.gone
if other.vllm("<2"): import vllm.gone
if other.probe(): import vllm.gone
if other.name.startswith("2."): import vllm.gone
if len(names) == 3: import vllm.gone
if len(pair) == 3: import vllm.gone
if isinstance(steady, Engine): import vllm.gone
if isinstance(steady, other.Class): import vllm.gone
if getattr(vllm.utils, "kept") == other.function: import vllm.gone
if not getattr(vllm.utils, "kept"): import vllm.gone

# No finding:
if not always(): import vllm.gone

# file: vllm/api.py
from .engine import Engine
names: list[str] = []  # vLLM <2
names: list[int] = []  # vLLM >=2
pair: tuple[int, int] = 1, 2
steady = []  # vLLM <2
steady = Engine()  # vLLM >=2
