# run: check .
# file: a.py
from vllm.utils import get_ip
# file: pyproject.toml
[dependency-groups]
dev = ["vllm==0.11.0"]
