import importlib, os, other, vllm
from vllm.config import CacheConfig
from vllm.engine import Engine

# Where the first way isn't seen to fail, the second is only a warning.
def by_any_exception(engine: Engine, config: CacheConfig):
    try: return engine.stats
    except Exception: return config.swap_space
def by_a_default(engine: Engine, config: CacheConfig):
    return getattr(engine, "stats", None) or config.swap_space
def by_a_probe_of_something_unknown(unknown):
    if hasattr(unknown, "newer"): import vllm.for_new_releases
    else: import vllm.for_old_releases

def _new(): from vllm.utils import new
def _old(): from vllm.utils import old
def by_two_functions():
    try: _new()
    except ImportError: _old()

def _optional(name):
    try: return importlib.import_module(name)
    except ImportError: return None
if _optional("vllm.late") is None: import vllm.before_late

_version = None
def cached():
    global _version
    if _version is None: _version = vllm.__version__
    return _version
if cached() == "1.0": import vllm.by_a_cached_version

# These stay errors.
def _sometimes_caught(): import vllm.gone
def _caught_with_all_else(): import vllm.gone
try: _sometimes_caught()
except ImportError: pass
_sometimes_caught()
try: _caught_with_all_else()
except Exception: import_failed = True
try: import other.package
except ImportError: import vllm.without_a_package
if hasattr(other.thing, "unrelated"): import vllm.gone

# No finding:
if os.getenv("VLLM_USE_V1", "1") == "0": import vllm.for_v0
import vllm._other_C

# file: vllm/late.py >=3
# file: vllm/engine.py
def run(engine):
    engine.newer()  # vLLM >=2
    pass
