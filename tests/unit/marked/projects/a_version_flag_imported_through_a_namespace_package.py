# run: check .
# file: src/ns/p/__init__.py
# file: src/ns/p/compat.py
from vllm_compat import vllm_version_matches
OLD = vllm_version_matches("<0.11.1")
# file: src/ns/p/w.py
from ns.p.compat import OLD
if OLD:
    from vllm.utils import get_ip
# file: pyproject.toml
