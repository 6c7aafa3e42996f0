# run: check .
# file: a.py
from vllm.utils import get_ip  # vllm-compat: ignore(dead-patch)  # missing-name >=0.11.1
