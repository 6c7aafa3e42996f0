# run: check . --vllm >0.20.0rc1,<0.20.1
# file: a.py
from vllm.utils import get_ip  # missing-name >=0.20.0
