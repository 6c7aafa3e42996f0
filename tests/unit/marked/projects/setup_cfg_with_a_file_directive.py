# run: check .
# file: a.py
from vllm.utils import get_ip
# file: setup.cfg
[options]
install_requires = file: deps.txt
# file: deps.txt
vllm==0.11.0
