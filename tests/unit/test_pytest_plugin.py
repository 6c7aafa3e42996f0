import subprocess
import sys

TESTS = """
import json, sys, pytest
from vllm_compat import Gate, PatchSet

patches = PatchSet("mine")
patches.wrap("json:loads", reason="")(lambda original, *args, **kwargs: "patched")

@pytest.mark.vllm(">=0.20")
def test_too_new(): assert False

@pytest.mark.vllm(Gate.vllm("0.19.*") & Gate.package("json"))
def test_patched(restore_vllm):
    patches.apply()
    assert json.loads("1") == "patched"

def test_restored():
    assert json.loads("1") == 1 and "vllm" not in sys.modules
"""


def run_pytest(folder):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "--strict-markers",
        "-rs",
        "-p",
        "no:hypothesispytest",
    ]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_marker_header_and_fixture(write_modules):
    vllm = {"vllm/__init__.py": "raise SystemExit", "vllm/_version.py": "__version__ = '0.19.1'"}
    output = run_pytest(write_modules({**vllm, "test_it.py": TESTS}))
    assert "vllm: 0.19.1\n" in output
    assert "vLLM 0.19.1 is not in >=0.20" in output
    assert "2 passed, 1 skipped" in output


def test_without_vllm_it_is_silent_and_a_marker_is_an_error_not_a_skip(write_modules):
    output = run_pytest(write_modules({"test_it.py": TESTS}))
    assert "\nvllm:" not in output
    assert "vLLM is not installed" in output
    assert "1 passed, 2 errors" in output
