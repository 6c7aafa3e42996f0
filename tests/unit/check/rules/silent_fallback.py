import contextlib
import importlib
import vllm.tools
from vllm.config import CacheConfig

def swallowed():
    try:
        from vllm.tools import Layer, kept, split
    except ImportError:
        return None

def of_a_module_that_went():
    with contextlib.suppress(ModuleNotFoundError):
        from vllm.legacy import merge

def with_a_placeholder():
    try:
        import vllm.legacy
    except Exception:
        import warnings
        class legacy: ...

def by_text():
    try:
        return importlib.import_module("vllm.legacy")
    except ImportError:
        return None

def probed():
    return hasattr(vllm.tools, "split"), getattr(vllm.tools, "Layer", None)

def read():
    try:
        return vllm.tools.split
    except AttributeError:
        return None

def past_the_handler():
    try:
        from vllm.tools import split
    except ModuleNotFoundError:
        pass

# No finding from here on.
def old_then_new():
    try:
        from vllm.tools import split
    except ImportError:
        from vllm.texts import split

def one_after_the_other():
    with contextlib.suppress(ImportError):
        from vllm.tools import split
    with contextlib.suppress(ImportError):
        from vllm.texts import split

def through_its_module():
    if hasattr(vllm.tools, "split"):
        return vllm.tools.split
    return importlib.import_module("vllm.texts").split

def own_version():
    try:
        from vllm.tools import split
    except ImportError:
        def split(text):
            return text.split()

def other_value():
    try:
        return vllm.tools.split
    except AttributeError:
        return str.split

def removed_or_to_come(cache: CacheConfig):
    with contextlib.suppress(ImportError):
        from vllm.tools import dropped
    with contextlib.suppress(ImportError):
        from vllm.tools import late
    return getattr(cache, "swap_space", 0), hasattr(cache, "mine"), hasattr(vllm.tools, "kept")

def needs_a_removed_one_too():
    with contextlib.suppress(ImportError):
        from vllm.tools import split, dropped

def on_old_releases_only():
    if vllm.__version_tuple__ < (2,):
        with contextlib.suppress(ImportError):
            from vllm.tools import split

# file: flagged.py
try:
    from vllm.tools import split
    IS_OLD = True
except ImportError:
    IS_OLD = False

def cut(text):
    if not IS_OLD:
        from vllm.texts import split

# file: overlooked.py
def ported():
    from vllm.texts import split

def overlooked():
    try:
        from vllm.tools import split
    except ImportError:
        pass

# file: vllm/tools.py
def kept(): ...
def dropped(): ...  # vLLM <2
def late(): ...  # vLLM >=3
from .texts import split  # vLLM <2
from .layers import Layer  # vLLM <3
# file: vllm/texts.py
def split(text): ...
# file: vllm/layers.py
class Layer: ...
# file: vllm/legacy.py <2
def merge(first, second):
    joined = [*first, *second]
    return sorted(set(joined), key=joined.index)
# file: vllm/merging.py >=2
def merge(first, second):
    joined = [*first, *second]
    return sorted(set(joined), key=joined.index)
