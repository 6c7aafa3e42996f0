# run: check .
# file: a.py
from vllm.utils import get_ip  # missing-name >=0.35.0
# file: pyproject.toml
[project.optional-dependencies]
old = ["vllm==0.11.0"]
new = ["vllm==0.35.0"]
