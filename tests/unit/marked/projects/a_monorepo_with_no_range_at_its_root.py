# run: check .
# file: pyproject.toml
[tool.uv.workspace]
members = ["plugins/*"]
# file: plugins/x/pyproject.toml
[project]
name = "x"
version = "1"
dependencies = ["vllm==0.11.0"]
# file: plugins/x/x/__init__.py
from vllm.utils import get_ip
