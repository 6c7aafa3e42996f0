# run: check .
# file: pyproject.toml
# file: p/compat.py
from vllm_compat import vllm_version_matches
OLD = vllm_version_matches("<0.11.1")
# file: p/w.py
from p.compat import OLD
if OLD:
    from vllm.utils import get_ip
