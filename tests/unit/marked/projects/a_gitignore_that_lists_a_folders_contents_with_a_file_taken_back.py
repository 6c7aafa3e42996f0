# run: check .
# file: .gitignore
gen/**
!gen/keep.py
# file: gen/keep.py
from vllm.utils import get_ip  # missing-name >=0.11.1
# file: b.py
