# run: check .
# file: pyproject.toml
# file: src/acme/vllm/__init__.py
# file: src/acme/vllm/envs.py
# file: src/acme/vllm/w.py
from vllm.utils import get_ip  # missing-name >=0.11.1
# file: src/acme/other.py
