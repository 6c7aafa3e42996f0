# run: check .
# file: .gitignore
*
!*/
!*.py
# file: p/a.py
from vllm.utils import get_ip  # missing-name >=0.11.1
# file: b.py
