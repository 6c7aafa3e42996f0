import vllm.utils
import vllm.utils as utils
from vllm import utils as by_from
from vllm.listed import *
from vllm.utils import *

vllm.utils.old
utils.old
by_from.old
old
kept()
unlisted

def local():
    import importlib
    importlib.import_module("vllm.utils").old

# No finding:
new = print
new, print, never_in_vllm

# file: may_come_from_elsewhere.py
from vllm.utils import *
from other import *
old

# file: vllm/listed.py
__all__ = ["unlisted"]  # vLLM <3
__all__ = []  # vLLM >=3
unlisted = 1
