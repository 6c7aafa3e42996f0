# run: check .
# file: a.py
from vllm.utils.network_utils import get_ip
# file: pyproject.toml
[tool.poetry.dependencies]
vllm = "0.20.0 || 0.27.1"
