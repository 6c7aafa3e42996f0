# run: check .
# file: pyproject.toml
[project]
name = "p"
version = "1"
dependencies = ["vllm==0.35.0"]
[tool.uv.workspace]
members = ["plugins/*"]
# file: plugins/x/pyproject.toml
[project]
name = "x"
version = "1"
dependencies = ["vllm>=0.11"]
# file: plugins/x/x/__init__.py
from vllm.utils.network_utils import get_ip  # missing-module >=0.11.0,<0.11.1
