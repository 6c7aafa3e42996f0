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


VLLM = {"vllm/__init__.py": "", "vllm/_version.py": "__version__ = '0.19.1'"}


def test_the_header_leaves_a_test_free_to_set_the_version(write_modules):
    test = """
        import vllm_compat
        @__import__("pytest").mark.filterwarnings("ignore")
        def test_it(monkeypatch):
            monkeypatch.setenv("VLLM_VERSION", "0.20.0")
            assert vllm_compat.vllm_version_is("0.20.0")
    """
    assert "1 passed" in run_pytest(write_modules({**VLLM, "test_it.py": test}))


def test_a_contradicting_version_is_a_message_even_if_warnings_are_errors(
    write_modules, monkeypatch
):
    monkeypatch.setenv("VLLM_VERSION", "0.20.0")
    monkeypatch.setenv("PYTEST_ADDOPTS", "-W error")
    output = run_pytest(write_modules({**VLLM, "test_it.py": "def test_it(): ..."}))
    assert "vllm: 0.20.0. VLLM_VERSION" in output
    assert "1 passed" in output


def test_a_projects_own_marker_of_that_name_is_left_alone(write_modules):
    test = """
        import pytest
        @pytest.mark.vllm(model="llama", gpus=2)
        def test_own(): ...
        @pytest.mark.vllm(when=">=0.20")
        def test_ours(): ...
    """
    assert "1 passed, 1 skipped" in run_pytest(write_modules({**VLLM, "test_it.py": test}))


def test_pytests_own_skips_come_first_without_vllm(write_modules):
    test = """
        import pytest
        pytestmark = pytest.mark.vllm(">=0.20")
        @pytest.mark.skipif(True, reason="no vLLM")
        def test_skipif(): ...
        @pytest.mark.skip
        class TestSkip:
            def test_skip(self): ...
        @pytest.mark.xfail(run=False)
        def test_not_run(): ...
        @pytest.mark.skipif(False, reason="no vLLM")
        def test_not_skipped(): ...
    """
    assert "2 skipped, 1 xfailed, 1 error" in run_pytest(write_modules({"test_it.py": test}))


def test_a_skip_is_reported_at_its_test_before_anything_is_set_up(write_modules):
    files = {
        "conftest.py": "def pytest_runtest_setup(): 1 / 0",
        "test_it.py": "import pytest\n\n@pytest.mark.vllm('>=0.20')\ndef test_it(): ...",
    }
    output = run_pytest(write_modules({**VLLM, **files}))
    assert "SKIPPED [1] test_it.py:3: vLLM 0.19.1 is not in >=0.20" in output
