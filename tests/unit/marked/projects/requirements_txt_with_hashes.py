# run: check .
# file: a.py
from vllm.utils import get_ip
# file: pyproject.toml
# file: requirements.txt
vllm==0.11.0 \
    --hash=sha256:0000000000000000000000000000000000000000000000000000000000000000
