# run: check .
# file: .gitignore
*_gen.py
# file: p/.gitignore
!a_gen.py
# file: p/a_gen.py
from vllm.utils import get_ip  # missing-name >=0.11.1
# file: p/b.py
