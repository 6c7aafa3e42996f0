# run: check .
# file: a.py
from vllm.utils import get_ip
# file: requirements.txt
vllm>=0.11.0
vllm<0.11.1
