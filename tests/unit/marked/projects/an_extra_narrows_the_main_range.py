# run: check .
# file: a.py
from vllm.utils import get_ip
# file: pyproject.toml
[project]
name = "p"
version = "1"
dependencies = ["vllm<0.11.1"]
[project.optional-dependencies]
audio = ["vllm[audio]>=0.11.0"]
