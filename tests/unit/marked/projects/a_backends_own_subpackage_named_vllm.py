# run: check .
# file: p/__init__.py
# file: p/vllm/__init__.py
# file: p/vllm/envs.py
# file: p/vllm/w.py
from vllm.utils import get_ip  # missing-name >=0.11.1
