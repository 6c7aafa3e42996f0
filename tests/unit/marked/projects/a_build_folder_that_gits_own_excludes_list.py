# run: check .
# file: p/__init__.py
# file: build/lib/p/__init__.py
from vllm.utils import get_ip
# file: .git/info/exclude
build/
