# run: check .
# file: a.py
from vllm.utils import get_ip  # missing-name >=0.30.0
# file: pyproject.toml
[project]
dependencies = ["vllm==0.11.0; sys_platform=='darwin'", "vllm>=0.30; sys_platform!='darwin'"]
