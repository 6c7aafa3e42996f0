# run: check . --vllm >=0.11
import importlib.metadata
import vllm
from packaging.version import Version
from vllm_compat import Gate, require_vllm, vllm_version, vllm_version_matches

IS_OLD = Version(vllm.__version__) < Version("0.11.1")
OLD = Gate.vllm("<0.11.1") & Gate.env("ANY", "1")

def vllm_version_is(release):
    return Version(vllm.__version__) == Version(release)
def at_least(release):
    return Version(importlib.metadata.version("vllm")) >= Version(release)

if vllm_version_is("0.11.0"):
    from vllm.utils import get_ip
if IS_OLD or OLD or not at_least("0.11.1") or vllm_version().release < (0, 11, 1):
    from vllm.utils import get_ip
if vllm_version_matches("<0.20"):
    from vllm.utils import get_ip  # missing-name >=0.11.1,<0.20
if tuple(int(part) for part in vllm.__version__.split(".")) < (0, 11, 1):
    from vllm.utils import get_ip

def early():
    if not IS_OLD:
        return
    from vllm.utils import get_ip

def required():
    require_vllm(">=0.11.1")
    from vllm.utils.network_utils import get_ip

def _only_called_on_old():
    from vllm.utils import get_ip

address = _only_called_on_old() if IS_OLD else None
