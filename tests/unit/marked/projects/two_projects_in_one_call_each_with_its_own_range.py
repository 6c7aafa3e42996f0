# run: check x y
# file: x/a.py
from vllm.utils import get_ip
# file: x/pyproject.toml
[tool.vllm-compat]
vllm = "0.11.0"
# file: y/a.py
from vllm.utils import get_ip  # missing-name >=0.30.0
# file: y/pyproject.toml
[tool.vllm-compat]
vllm = ">=0.30"
