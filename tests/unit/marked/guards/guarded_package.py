# The package is imported only under a guard, which is lost once one of its modules imports a
# sibling.
# run: check . --vllm 0.20.0
# file: guarded/__init__.py
# file: guarded/compat.py
from vllm_compat import has_module
if not has_module("vllm.v1.sample.sampler"):
    from guarded.old import f
# file: guarded/old/__init__.py
from guarded.old.impl import f
# file: guarded/old/base.py
X = 1
# file: guarded/old/impl.py
from guarded.old.base import X
from vllm.utils.torch_utils import async_tensor_h2d
def f(): async_tensor_h2d([1], device="cpu")
