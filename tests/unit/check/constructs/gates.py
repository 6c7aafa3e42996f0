import pytest
from vllm_compat import Gate, PatchSet, register_ops
import vllm.utils

OLD: Gate = Gate.vllm("<2")
if OLD: import vllm.gone
if ~OLD: import vllm.gone
if OLD | Gate.vllm(">=3"): import vllm.gone
if ~OLD & "<3": import vllm.gone
if OLD & Gate.env("ANY", "1"): import vllm.gone

@PatchSet("mine").wrap("vllm.utils:kept", when=">=3", reason="")
def by_range(original, *args):
    import vllm.gone

@decorate(when=OLD)
class ByGate:
    import vllm.gone

@decorate(when=None)
def always():
    import vllm.gone

@pytest.mark.skipif(OLD, reason="")
def test_skipped():
    import vllm.gone

@pytest.mark.vllm("==2.0")
def test_marked():
    import vllm.gone

register_ops({"A": vllm.utils.never}, when=">=2")
register_ops({}, overlays={
    "<2": {"A": vllm.utils.never},
    Gate.vllm(">=3"): {"A": vllm.utils.never},
}, other=1)
