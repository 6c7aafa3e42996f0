# run: check .
# file: p/__init__.py
# file: .gitmodules
[submodule "x"]
	path = third_party/x
# file: third_party/x/.git
gitdir: ../../.git/modules/x
# file: third_party/x/w.py
from vllm.utils import get_ip
