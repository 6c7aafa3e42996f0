# run: check .
# file: a.py
from vllm.utils.network_utils import get_ip  # missing-module >=0.11.0,<0.11.1
# file: pyproject.toml
[project]
name = "p"
version = "1"
dynamic = ["dependencies"]
[tool.setuptools.dynamic]
dependencies = {file = ["requirements.in"]}
# file: requirements.in
vllm>=0.11
# file: requirements.txt
vllm==0.35.0
    # via -r requirements.in
