"""The package as users get it: installed in a new environment, away from the checkout."""

import subprocess
import sys
from pathlib import Path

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


OFFER = """
import importlib.util, pathlib, sys
from importlib.metadata import entry_points
from vllm_compat._tools.verify.host import HOST_PLUGIN, offer_host

GROUPS = ("vllm.platform_plugins", "vllm.general_plugins")
print(*(each.name for group in GROUPS for each in entry_points(group=group)))
print(importlib.util.find_spec("torch_backend") is not None)

folder = pathlib.Path("host").resolve()
offer_host(folder)
sys.path.insert(0, str(folder))
[platform], [set_up] = (entry_points(group=group) for group in GROUPS)
assert platform.name == set_up.name == HOST_PLUGIN
assert platform.load()() == "torch_backend.platform.TorchPlatform" and callable(set_up.load())
assert pathlib.Path(sys.modules["torch_backend"].__file__).is_relative_to(folder)
"""
EXAMPLE = Path(__file__).parents[2] / "examples/torch_backend"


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
    assert offered(python, tmp_path) == ["", "False"], "the host is there without being asked for"


def offered(python, folder):
    """The plugins and whether the example can be imported, before a whole copy of it is offered."""
    before = run(python, "-c", OFFER, cwd=folder).splitlines()
    copied, own = (each / "torch_backend" for each in (folder / "host", EXAMPLE))
    assert sources_in(copied) == sources_in(own)
    return before


def sources_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.py")}


def test_an_editable_install_has_the_host_and_it_takes_the_examples_place(tmp_path):
    python = tmp_path / "env/bin/python"
    install = ["uv", "pip", "install", "--python", python]
    run("uv", "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run(*install, "-e", EXAMPLE.parents[1], cwd=tmp_path)
    assert offered(python, tmp_path) == ["", "False"]

    run(*install, "--no-deps", EXAMPLE, cwd=tmp_path)
    (tmp_path / "again").mkdir()
    assert offered(python, tmp_path / "again") == ["torch_backend torch_backend", "True"]


def test_the_wheel_is_within_its_limit(wheel):
    assert wheel.stat().st_size <= WHEEL_LIMIT
