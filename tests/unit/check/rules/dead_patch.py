from unittest import mock
import vllm.api
from vllm.api import Layer, Runner
from vllm_compat import PatchSet

vllm.api.dropped = None
vllm.api.moved = None
Runner.gone = None
Layer.forward = None
for name in ("by_setattr", "mine"):
    setattr(vllm.api, name, None)

def on_instances(runner: Runner):
    runner.limit = 1
    # No finding: the plugin reads it itself.
    runner.flag = 1
    return runner.flag

@PatchSet("mine").wrap("vllm.utils:old", reason="")
def wraps(original, first): ...

def test(monkeypatch, runner: Runner):
    mock.patch("vllm.utils.old")
    mock.patch("vllm.engine.Engine.never")
    mock.patch.object(Runner, "never")
    mock.patch.object(runner, "mocked")
    monkeypatch.setattr("vllm.utils.old", None)
    monkeypatch.setattr(Runner, "mocked", None)
    # No finding:
    mock.patch("vllm.utils.old", create=True), mock.patch("other.old"), mock.patch(target, "x")
    monkeypatch.setattr(Runner, "mocked", None, raising=False)
    mock.patch.object(runner, "never"), mock.patch.object(Runner, "mine")

# No finding:
vllm.api.late = vllm.api.mine = Runner.mine = None
if not hasattr(vllm.api, "filled_in"):
    vllm.api.filled_in = None

# file: vllm/api.py
dropped = by_setattr = filled_in = 1  # vLLM <2
late = 1  # vLLM >=3
def moved(x): ...  # vLLM <3
class Runner:
    kind = 0
    limit = flag = mocked = 0  # vLLM <2
    def gone(self): ...  # vLLM <3
class Layer:  # vLLM <3
    def forward(self): ...
def Layer(): ...  # vLLM >=3
# file: vllm/elsewhere.py >=3
def moved(x): ...
