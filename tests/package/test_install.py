"""The package as users get it: installed in a new environment, away from the checkout."""

import subprocess
import sys

import pytest

from release_day.chores import WHEEL_LIMIT

USE_IT = """
import importlib.metadata, importlib.resources, importlib.util, os
os.environ["VLLM_VERSION"] = "0.19.1"
import vllm_compat, vllm_compat.moves
assert "site-packages" in vllm_compat.__file__
assert vllm_compat.vllm_version_matches(">=0.19") and vllm_compat.has_module("json")
assert importlib.resources.files("vllm_compat").joinpath("py.typed").is_file()
assert importlib.util.find_spec("vllm") is importlib.util.find_spec("torch") is None
assert "vllm" in importlib.metadata.metadata("vllm-compat").get_all("Provides-Extra")
"""


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_it_works_when_installed_and_brings_no_vllm(request, tmp_path, source):
    python = tmp_path / "env/bin/python"
    run("uv", "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run("uv", "pip", "install", "--python", python, request.getfixturevalue(source), cwd=tmp_path)
    run(python, "-c", USE_IT, cwd=tmp_path)
    for command in ([python.with_name("vllm-compat")], [python, "-m", "vllm_compat"]):
        assert "vllm.utils.math_utils:cdiv" in run(*command, "history", "cdiv", cwd=tmp_path)


def test_the_wheel_is_within_its_limit(wheel):
    assert wheel.stat().st_size <= WHEEL_LIMIT
