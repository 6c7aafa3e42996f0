"""What a type checker sees through `vllm_compat.moves`, with made-up packages of two layouts."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "compat"
USE_IT = "from vllm_compat.moves import cdiv, no_such_name\nreveal_type(cdiv)\n"


@pytest.mark.parametrize("home", ["utils/__init__.py", "utils/math_utils.py"])
def test_mypy_sees_the_type_at_the_installed_address(tmp_path, home):
    (tmp_path / "vllm/utils").mkdir(parents=True)
    for name in ("__init__.py", "utils/__init__.py"):
        (tmp_path / "vllm" / name).touch()
    (tmp_path / "vllm" / home).write_text("def cdiv(a: int, b: int) -> int: ...")
    namesake = tmp_path / "vllm/models/deepseek_v4/amd/mono/attention/plan.py"
    namesake.parent.mkdir(parents=True)
    namesake.write_text("def cdiv(text: str) -> str: ...")
    (tmp_path / "backend.py").write_text(USE_IT)
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "backend.py"],
        cwd=tmp_path,
        env={**os.environ, "MYPYPATH": str(SOURCE)},
        capture_output=True,
        text=True,
    )
    assert "(a: int, b: int) -> int" in done.stdout.replace("builtins.", "")
    assert 'has no attribute "no_such_name"' in done.stdout
    assert "Found 1 error" in done.stdout
