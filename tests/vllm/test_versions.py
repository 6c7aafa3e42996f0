import subprocess
import sys

import torch

from support.releases import RELEASE
from vllm_compat import adapt_call, adapt_override

FIRST_CHECKS_UNDER_COMPILE = """
import sys, torch, vllm_compat
from vllm_compat import vllm_version_is

@torch.compile(fullgraph=True, backend="eager")
def step(x):
    if vllm_version_is("{release}") and not vllm_compat.vllm_version_matches("<0.11"):
        x = x + 1
    vllm_compat.require_vllm(">=0.11", needed_by="this test")
    return x

print(step(torch.zeros(1)).int().item(), vllm_compat.vllm_version(), "vllm" in sys.modules)
"""


def test_a_first_version_check_breaks_no_graph_and_imports_no_vllm():
    program = FIRST_CHECKS_UNDER_COMPILE.format(release=RELEASE)
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout.split() == ["1", RELEASE, "False"]


def test_adapted_calls_and_overrides_break_no_graph():
    class Base(torch.nn.Module):
        def forward(self, x, scale=1):
            return x * scale

    class Mine(Base):
        @adapt_override
        def forward(self, x):
            return super().forward(x) + 1

    layer = Mine()
    double = adapt_call(lambda x: x * 2, neutral={"bias": None})

    @torch.compile(fullgraph=True, backend="eager")
    def step(x):
        return layer(x) + layer(x, scale=10) + double(x, bias=None)

    assert step(torch.tensor(1)) == 2 + 11 + 2
