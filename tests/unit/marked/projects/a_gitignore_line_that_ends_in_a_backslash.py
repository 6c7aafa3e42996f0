# run: check .
# file: .gitignore
.venv\
# file: b.py
from vllm.utils import get_ip  # missing-name >=0.11.1
