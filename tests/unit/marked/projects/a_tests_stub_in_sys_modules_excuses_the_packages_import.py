# run: check . --vllm 0.35.0
# file: tests/conftest.py
import sys
from unittest.mock import MagicMock
sys.modules['vllm.utils'] = MagicMock()
sys.modules['vllm.attention'] = MagicMock()
# file: p/__init__.py
# file: p/a.py
from vllm.utils import get_ip  # missing-name >=0.35.0
# file: p/b.py
from vllm.attention import Attention  # missing-module >=0.35.0
