# run: check .
# file: .gitignore
[z-a]
# file: b.py
from vllm.utils import get_ip  # missing-name >=0.11.1
