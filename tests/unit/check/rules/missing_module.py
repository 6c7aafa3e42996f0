import importlib
import vllm.never
import vllm.dropped
import vllm.late
import vllm.tokens
import vllm.mixed
from vllm.tokens import encode, decode
from vllm import dropped
importlib.import_module("vllm.dropped")

# No finding:
import vllm_other.never
importlib.import_module("other.never")

# file: vllm/dropped.py <2
def unused(x): ...
# file: vllm/late.py >=3
# file: vllm/tokens.py <2
def encode(text): ...
def decode(ids): ...
# file: vllm/text/tokens.py >=2
def encode(text): ...
def decode(ids): ...
# file: vllm/mixed.py <3
def left(x): ...
def right(x): ...
# file: vllm/a.py >=3
def left(x): ...
# file: vllm/b.py >=3
def right(x): ...
