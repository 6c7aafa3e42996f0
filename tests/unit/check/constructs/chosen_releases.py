# run: check . --vllm 1.0
# run: check . --vllm 1.0,3.0
# run: check . --vllm 2.0
# run: check . --vllm 3.0 --since 2.0
# run: check . --since 1.0
from vllm.utils import old
from vllm.utils import new
from vllm.api import function
function(1, 2, 3)
from vllm.envs import VLLM_KEPT
from vllm.engine import Engine
Engine(1).stats

# file: vllm/api.py
def function(a, b, c): ...  # vLLM <2
def function(a, b): ...  # vLLM ==2
def function(a): ...  # vLLM >2
