# file: pkg/__init__.py
from vllm_compat import vllm_version_is
from .shared import _shared
if vllm_version_is("1.0"):
    from . import chain
    _shared()

# file: pkg/chain.py
from . import end
def _private(): import vllm.in_chain

# file: pkg/end.py
import vllm.at_the_end

# file: pkg/shared.py
def _shared(): import vllm.in_shared

# file: pkg/first.py
from vllm_compat import vllm_version_is
def _helper(): import vllm.in_first
if vllm_version_is("2.0"): _helper()

# file: pkg/second.py
def _helper(): import vllm.in_second
_helper()

# file: pkg/cycle.py
def _ping(): _pong()
def _pong():
    _ping()
    import vllm.in_a_cycle
