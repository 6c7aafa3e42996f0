import sys
from unittest import mock

# A mock for a machine without vLLM excuses nothing.
sys.modules["vllm"] = sys.modules["vllm.utils"] = mock.Mock()
from vllm.utils import old
import vllm.gone

# No finding: the backend supplies what vLLM lacks.
sys.modules["vllm.supplied"] = mock.Mock()
from vllm.supplied.inner import anything
