"""Run tox on a machine that has only Python and pip. The arguments are tox's."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TOOLS = ROOT / ".tools"
# One vLLM environment installs while another tests. A lock in tests/vllm makes them take turns.
SIDE_BY_SIDE = ["run-parallel", "--parallel=all", "--parallel-live"]


def main() -> int:
    python = TOOLS / ("Scripts" if os.name == "nt" else "bin") / "python"
    installed = TOOLS / "installed"
    if not installed.exists():
        # A copy of a Python that uv manages can't find its own library.
        venv.create(TOOLS, with_pip=True, clear=True, symlinks=os.name != "nt")
        subprocess.run([python, "-m", "pip", "install", "--quiet", "tox", "tox-uv"], check=True)
        installed.touch()
    arguments = sys.argv[1:] or SIDE_BY_SIDE
    return subprocess.run([python, "-m", "tox", *arguments], cwd=ROOT).returncode


if __name__ == "__main__":
    sys.exit(main())
