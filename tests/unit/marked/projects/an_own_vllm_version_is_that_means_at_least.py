# run: check .
# file: a.py
import vllm
from packaging.version import Version
def vllm_version_is(v):
    return Version(vllm.__version__) >= Version(v)
if vllm_version_is('0.11.0'):
    from vllm.utils import get_ip  # missing-name >=0.11.1
