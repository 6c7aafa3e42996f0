# run: check .
# file: a.py
from vllm.utils import get_ip
# file: requirements.txt
vllm @ git+https://example.invalid/vllm.git@v0.11.0
