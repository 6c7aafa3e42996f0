import vllm_compat
from vllm_compat import Schedular
from vllm_compat.moves import no_such_move
from vllm_compat.moves import cdiv
from vllm_compat import moves, resolve
moves.no_such_move
moves.get_ip(1)
resolve("vllm.utils:old")
vllm_compat.resolve("vllm.net:get_ip")(1)

# No finding:
from vllm_compat import pytest_plugin, _core, Scheduler
from vllm_compat.moves import __doc__
resolve("other:old"), resolve(address)

# file: vllm/utils/math_utils.py <3
def cdiv(a, b): ...
# file: vllm/net.py <2
def get_ip(): ...
# file: vllm/utils/network_utils.py >=2
def get_ip(): ...
