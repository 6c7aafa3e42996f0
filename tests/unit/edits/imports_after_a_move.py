# run: check . --vllm 3.0 --fix --unsafe-fixes
"""A docstring."""
import importlib, vllm.old.tools as tools
import vllm.old.tools
import vllm.mixed
from unittest import mock
from vllm.old import tools as kit
from vllm.old.tools import *
from vllm.mixed import Any, stays, travels, goes
from vllm.split import (  # a comment
    left, right)

tools.helper(kit.LIMIT), vllm.mixed.travels(1, 2), vllm.old.tools.Tool
importlib.import_module("vllm.old.tools")
mock.patch("vllm.old.tools.helper")
mock.patch("vllm.old.tools.Tool.use")
vllm.mixed.travels = print

def later():
    import vllm.split as parts
    from vllm.split import left, lost
    return parts.left(1), "vllm.old.tools.Tool"

def worker():
    return "vllm.old.tools.Tool"

# file: effects.py
resolve = 1
import vllm.old.tools

# file: whole.py
import vllm.split as parts
print(parts)

# file: vllm/old/__init__.py <2
# file: vllm/old/tools.py <2
LIMIT = 3
def helper(value):
    return [value, "long enough to be recognised", 1, 2, 3]
class Tool:
    def use(self, material): return [material, "long enough to be recognised"]
# file: vllm/new/__init__.py >=2
# file: vllm/new/tools.py >=2
LIMIT = 3
def helper(value):
    return [value, "long enough to be recognised", 1, 2, 3]
class Tool:
    def use(self, material): return [material, "long enough to be recognised"]
# file: vllm/mixed.py
from typing import Any  # vLLM <2
def stays(): ...
def goes(): ...  # vLLM <2
def travels(first, second):  # vLLM <2
    return [first, second, "long enough to be recognised"]
# file: vllm/split.py <2
def left(first): return [first, "the left half of it", 1, 2]
def right(first): return [first, "the right half of it", 3, 4]
def lost(): ...
# file: vllm/west.py >=2
def left(first): return [first, "the left half of it", 1, 2]
# file: vllm/east.py
def right(first): return [first, "the right half of it", 3, 4]  # vLLM >=2
def travels(first, second):  # vLLM >=2
    return [first, second, "long enough to be recognised"]
