# run: check .
# file: a.py
from vllm.utils import get_ip
# file: pyproject.toml
[tool.poetry.dependencies]
vLLM = "0.11.0"
