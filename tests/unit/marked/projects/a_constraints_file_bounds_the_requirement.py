# run: check .
# file: a.py
from vllm.utils import get_ip
# file: requirements.txt
-c constraints.txt
vllm>=0.11.0
# file: constraints.txt
vllm<0.11.1
