"""A script's patches in a spawned process, and plugins that load too late. vLLM is made up."""

import importlib
import json
import subprocess
import sys

import pytest

from vllm_compat import PatchError, PatchSet
from vllm_compat._core.journal import undoing

VLLM = {
    "vllm/__init__.py": "",
    "vllm/v1/__init__.py": "",
    "vllm/plugins.py": """
        plugins, plugins_loaded = [], False
        def load_general_plugins():
            global plugins_loaded
            if not plugins_loaded:
                plugins_loaded = True
                for plugin in plugins: plugin()
    """,
    "vllm/args.py": """
        from .plugins import load_general_plugins
        class Args:
            def finish(self):
                load_general_plugins()
                return []
        class AsyncArgs(Args): ...
    """,
    "vllm/v1/core.py": """
        import json
        def f(): return []
        class Base:
            def method(self): return []
        def run(code):
            try: print(json.dumps(eval(code)))
            except Exception as error: print(json.dumps(f"{type(error).__name__}: {error}"))
    """,
    "backend.py": """
        from vllm_compat import PatchSet
        patches = PatchSet("backend")
        @patches.wrap("vllm.v1.core:f", reason="")
        def tag(original): return [*original(), "backend"]
    """,
}
SCRIPT = """
import multiprocessing, threading, backend, vllm.plugins
from vllm.v1 import core
from vllm_compat import PatchSet
{top}
if __name__ == "__main__":
    patches, lock, tag = PatchSet("script"), threading.Lock(), "script"
    wrap = patches.wrap("vllm.v1.core:f", reason="")
    replace_class = patches.replace("vllm.v1.core:Base", reason="")
    {declare}
    patches.apply()
    {then}
    process = multiprocessing.get_context("spawn").Process(target=core.run, args=({code!r},))
    process.start()
    process.join()
"""
TAGGING = "wrap(lambda original: [*original(), tag])"
LOCKING = "wrap(lambda original: [lock.locked()])"
NEW_CLASS = "class New(core.Base):\n def method(self): return ['new']"
CASES = {
    "a closure is carried": ({"declare": TAGGING}, "f()", ["script"]),
    "a class is carried": (
        {"top": NEW_CLASS, "declare": "replace_class(New)"},
        "Base().method()",
        ["new"],
    ),
    "the order is the parent's": (
        {
            "top": "vllm.plugins.plugins.append(backend.patches.apply)",
            "declare": TAGGING,
            "then": "vllm.plugins.load_general_plugins()",
        },
        "f()",
        ["script", "backend"],
    ),
    "one that the child applies later runs once": (
        {"then": "backend.patches.apply()"},
        "[f(), __import__('backend').patches.apply(), f()]",
        [["backend"], None, ["backend"]],
    ),
    "one that can't be carried is no obstacle until it is needed": (
        {"declare": LOCKING},
        "Base().method()",
        [],
    ),
}


@pytest.fixture
def in_child(write_modules, tmp_path):
    write_modules(VLLM)

    def run(code, top="", declare="", then=""):
        script = tmp_path / "script.py"
        script.write_text(SCRIPT.format(top=top, declare=declare, then=then, code=code))
        return json.loads(subprocess.check_output([sys.executable, script]))

    return run


@pytest.mark.parametrize("case", CASES)
def test_a_scripts_patch_runs_in_a_spawned_process(in_child, case):
    parts, code, expected = CASES[case]
    assert in_child(code, **parts) == expected


@pytest.mark.parametrize(
    ("declare", "code"),
    [
        (LOCKING, "f()"),
        ("replace_class(type('New', (core.Base,), {}))", "Base()"),
        (
            "patches.replace('vllm.v1.core:f', reason='')("
            "type('Kernel', (), {'__getitem__': lambda self, grid: lock})())",
            "f[1]()",
        ),
    ],
)
def test_a_patch_that_cannot_be_carried_raises_where_it_would_run(in_child, declare, code):
    error = in_child(code, declare=declare)
    assert error.startswith("PatchError: The patch script.") and "general_plugins" in error


def test_plugins_that_load_inside_their_target_stop_start_up(write_modules):
    write_modules(VLLM)
    args, plugins = map(importlib.import_module, ["vllm.args", "vllm.plugins"])
    patches = PatchSet("mine")
    patches.wrap("vllm.args:AsyncArgs.finish", reason="")(lambda original, self: ["mine"])
    plugins.plugins.append(patches.apply)
    with undoing():
        for _ in range(2):
            with pytest.raises(PatchError, match=r"would miss that call.*load_general_plugins"):
                args.AsyncArgs().finish()
        assert args.Args().finish() == []  # which the patch isn't for
        assert args.AsyncArgs().finish() == ["mine"]
