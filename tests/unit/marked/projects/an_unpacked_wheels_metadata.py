# run: check p
# file: p/__init__.py
from vllm.utils import get_ip
# file: p-1.0.dist-info/METADATA
Metadata-Version: 2.1
Name: p
Version: 1.0
Requires-Dist: vllm==0.11.0
# file: p-1.0.dist-info/RECORD
p/__init__.py,,
