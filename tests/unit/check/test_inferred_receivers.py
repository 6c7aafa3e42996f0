"""An edit on an object whose class is only inferred needs `--unsafe-fixes`."""

from pathlib import Path

import pytest

IMPORTS = "import vllm.config\nfrom vllm.config import CompilationConfig, VllmConfig\n"
GUESSED = {
    "one of several": """
class A(VllmConfig): ...
class B(VllmConfig): ...
def f(flag): return (A() if flag else B()).compilation_config.level
""",
    "a table's row": """
KINDS = {"a": CompilationConfig}
def f(): return KINDS["a"]().level
""",
    "a constructor's callers": """
class A:
    def __init__(self, given): print(given.level)
A(CompilationConfig())
""",
    "a saved original": """
saved = vllm.config.get_current_vllm_config
def f(): return saved().compilation_config.level
vllm.config.get_current_vllm_config = unknown
""",
    "a function in a global": """
saved = None
def save():
    global saved
    saved = vllm.config.get_current_vllm_config
def f(): return saved().compilation_config.level
""",
}
DECLARED = {
    "a cast": "from typing import cast\ndef f(a): return cast(CompilationConfig, a).level\n",
    "an annotated self": "class A:\n    def f(self: CompilationConfig): return self.level\n",
}


@pytest.fixture
def is_mended(command, project):
    def run(source, *flags):
        project({"a.py": IMPORTS + source})
        command("check", ".", "--fix", *flags, "--vllm", "0.20.0,0.35.0")
        return ".mode" in Path("a.py").read_text()

    return run


@pytest.mark.parametrize("name", GUESSED)
def test_a_guess_needs_the_flag(is_mended, name):
    assert not is_mended(GUESSED[name])
    assert is_mended(GUESSED[name], "--unsafe-fixes")


@pytest.mark.parametrize("name", DECLARED)
def test_a_declared_class_is_mended_safely(is_mended, name):
    assert is_mended(DECLARED[name])
