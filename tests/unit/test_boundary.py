"""A serving process loads none of the tools. The import contract holds the same for the source."""

import json
import os
import subprocess
import sys

import pytest

from made_up import index_of
from vllm_compat._tools.index.storage import store

SERVE = """
import json, sys
import vllm_compat

def failure(action):
    try:
        action()
    except vllm_compat.CompatError as error:
        return str(error)

def import_a_moved_name():
    from vllm_compat.moves import FusedMoE

patches = vllm_compat.PatchSet("mine")
patches.wrap("vllm.utils:never_existed", reason="a test")(print)
import vllm.utils
failures = [
    failure(import_a_moved_name),
    failure(lambda: vllm_compat.resolve("vllm.v1.sample.sampler:Sampler")),
    failure(patches.apply),
]
print(json.dumps([failures, list(sys.modules)]))
"""
TOOLS = ("vllm_compat._tools", "rich", "pathspec", "platformdirs")


def serve(write_modules, version):
    folder = write_modules({"vllm/__init__.py": f"__version__ = {version!r}", "vllm/utils.py": ""})
    path = os.pathsep.join([str(folder), *sys.path])
    output = subprocess.check_output(
        [sys.executable, "-c", SERVE], env={**os.environ, "PYTHONPATH": path}
    )
    failures, modules = json.loads(output)
    return failures, [name for name in modules if name.startswith(TOOLS)]


def add_a_release(cache):
    store.write(index_of({"a.py": "def f(): ..."}).stored[0], cache / f"1.0{store.SUFFIX}")


@pytest.mark.parametrize(
    ("version", "has_added"), [("0.27.1", False), ("0.27.1", True), ("0.1.dev1", False)]
)
def test_missing_names_are_explained_from_small_tables(write_modules, cache, version, has_added):
    if has_added:
        add_a_release(cache)
    failures, tools = serve(write_modules, version)
    assert tools == []
    assert "It exists in vLLM 0.10.1.1 to " in failures[0]
    assert "It exists in vLLM 0.10.1.1 to 0.33.0" in failures[1]
    assert "No release from 0.10.1.1" in failures[2]


def test_a_release_that_the_user_has_indexed_changes_nothing(write_modules, cache):
    without = serve(write_modules, "1.0")
    add_a_release(cache)
    assert serve(write_modules, "1.0") == without


def test_parsing_a_command_line_loads_no_command():
    program = "import sys, vllm_compat._tools.cli.main; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    tools = {name.split(".")[2] for name in modules if name.startswith("vllm_compat._tools.")}
    assert tools == {"base", "cli"}
    assert "vllm_compat._shims" not in modules
