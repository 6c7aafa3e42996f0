# run: check . --vllm 1.0
from vllm.names import deleted
from vllm.names import in_main
from vllm.names import declared
from vllm.names import for_types
from vllm.names import _private
from vllm.names import unlisted
from vllm.lazy import unserved
import vllm.hidden.not_a_module
from vllm.lazy import by_table, by_test
by_table()
by_test()

# No finding:
from vllm.names import a, b, c, looped, opened, in_while, in_match, in_try, in_handler, in_finally
from vllm.names import not_main, at_run_time, by_global, by_globals, public, listed, appended
from vllm.lazy import in_a_set, in_a_tuple, no_address, submodule
from vllm.computed import anything
from vllm.foreign_star import anything
from vllm.any_lazy import anything
from vllm._C import anything
from vllm.hidden import in_the_package
import vllm.namespace.inner

# file: vllm/names.py
from typing import TYPE_CHECKING
from .starred import *
from .listing import *
from .appending import *
a, (b, *c) = values
for looped in values: ...
with manager as opened: ...
while flag:
    in_while = 1
match value:
    case 1:
        in_match = 1
try:
    in_try = 1
except ImportError:
    in_handler = 1
finally:
    in_finally = 1
deleted = 1
del deleted
declared: int
if __name__ == "__main__":
    in_main = 1
if __name__ != "__main__":
    not_main = 1
if not TYPE_CHECKING:
    at_run_time = 1
else:
    for_types = 1
def set_up():
    global by_global
    globals()["by_globals"] = 1
# file: vllm/starred.py
public = _private = 1
# file: vllm/listing.py
__all__ = ["listed"]
listed = unlisted = 1
# file: vllm/appending.py
__all__ = []
__all__.append("appended")
appended = 1
# file: vllm/lazy/__init__.py
TABLE = {"by_table": "..utils:kept", "no_address": "a warning's text", "submodule": "inner"}
def __getattr__(name):
    if name in TABLE: ...
    if name in frozenset({"in_a_set"}) or name in ("in_a_tuple", other): ...
    if name == "by_test":
        from vllm.utils import kept
        return kept
# file: vllm/lazy/inner.py
submodule = 1
# file: vllm/any_lazy.py
def __getattr__(*names): ...
# file: vllm/computed.py
globals().update(names)
# file: vllm/foreign_star.py
from other import *
# file: vllm/_C.abi3.so
# file: vllm/hidden.py
in_the_module = 1
# file: vllm/hidden/__init__.py
in_the_package = 1
# file: vllm/hidden/not-a-module.py
# file: vllm/namespace/inner.py
