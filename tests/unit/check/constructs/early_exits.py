import os, sys, pytest
from vllm_compat import require_vllm, vllm_version_is

OLD = vllm_version_is("1.0")

def returns():
    if OLD: return
    import vllm.after_return

def raises():
    if not OLD: raise RuntimeError
    import vllm.after_raise

def else_returns():
    if OLD: pass
    else: return
    import vllm.after_else

def nested():
    if not OLD:
        if vllm_version_is("2.0"): return
    import vllm.after_nested

def exits():
    if OLD: sys.exit(1)
    if vllm_version_is("2.0"): os._exit(1)
    import vllm.after_exit

def skips():
    if OLD: pytest.skip()
    import vllm.after_skip

def asserts():
    assert not OLD
    import vllm.after_assert

def requires():
    require_vllm(">=3")
    import vllm.after_require

def imports_or_skips():
    pytest.importorskip(unknown)
    pytest.importorskip("other")
    pytest.importorskip("vllm.late")
    import vllm.after_importorskip

# No finding:
def unreachable():
    if unknown: return
    else: raise RuntimeError
    import vllm.gone

# file: vllm/late.py >=3
