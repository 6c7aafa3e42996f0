import vllm.utils
from vllm.utils import never
from vllm.utils import old
from vllm.utils import new
from vllm.utils import shifted_home
from vllm.net import get_ip
from vllm.utils import paused
from vllm.utils import (
    kept,
    old as renamed,
)
vllm.utils.old

# No finding: the plugin puts it there.
vllm.utils.added = 1
from vllm.utils import added
vllm.utils.added, vllm.utils.__name__

# file: vllm/utils.py
def shifted_home(x): ...  # vLLM <3
def paused(): ...  # vLLM !=2
# file: vllm/elsewhere.py >=3
def shifted_home(x): ...
# file: vllm/net.py
def get_ip(): ...  # vLLM <2
# file: vllm/utils/network_utils.py >=2
def get_ip(): ...
