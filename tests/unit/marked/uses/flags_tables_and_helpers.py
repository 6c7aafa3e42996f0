# run: check . --vllm >=0.11
import functools, os, pytest
import vllm.envs, vllm.utils
from vllm.config import CacheConfig
from vllm.engine.arg_utils import EngineArgs
from vllm_compat import vllm_version_is

class Features:
    OLD = vllm_version_is("0.11.0")

    def __init__(self):
        self.is_new = not self.OLD

    def address(self):
        if not self.is_new:
            from vllm.utils import get_ip

def _old():
    from vllm.utils import get_ip

def has(owner, name):
    return hasattr(owner, name)

BY_AGE = {True: _old}
if not hasattr(vllm.utils, "cdiv"):
    vllm.utils.cdiv = None
from vllm.utils import cdiv

def test(cache: CacheConfig):
    if has(cache, "swap_space"):
        cache.swap_space
    options = dict(task="embed")
    EngineArgs(**options)  # call-mismatch >=0.13
    functools.partial(EngineArgs, task="embed")  # call-mismatch >=0.13
    options.pop("task")
    EngineArgs(**options)
    os.environ["VLLM_USE_V1"] = "1"  # missing-env-var >=0.11.1
    for name in ("get_ip", "my_own"):
        setattr(vllm.utils, name, None)  # dead-patch >=0.11.1
    pytest.importorskip("vllm.utils.network_utils")
    from vllm.utils.network_utils import get_ip
