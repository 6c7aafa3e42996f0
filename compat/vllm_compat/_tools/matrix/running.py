"""Run `verify` on one release, in a lean environment that is gone afterwards."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..._core.errors import UsageError
from ..project.environments import LOCAL_ONLY, Environment
from ..verify.stored import Column, read_report
from .installing import install_commands

_SECONDS_TO_END = 30


def find_uv() -> str:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    if found := shutil.which("uv", path=path):
        return found
    raise UsageError("Building the environments needs uv. Run `pip install uv`.")


class LeanEnvironment:
    def __init__(self, environment: Environment, folder: Path) -> None:
        self._environment, self._folder = environment, folder
        tools = [str(folder / "bin"), str(Path(find_uv()).parent), os.environ.get("PATH", "")]
        self._variables = {
            **{k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "VLLM_VERSION"))},
            **LOCAL_ONLY,
            "PATH": os.pathsep.join(tools),
            "VIRTUAL_ENV": str(folder),
            "UV_PYTHON": str(folder / "bin" / "python"),
            "VLLM_CACHE_ROOT": str(folder / "vllm-cache"),
        }

    def build(self, project: Sequence[str]) -> bool:
        """Whether that worked. If not, the command that failed has said why."""
        wanted, folder = self._environment, str(self._folder)
        commands = install_commands(folder, wanted.release, wanted.cutoff, project)
        create = ["uv", "venv", "--quiet", "--clear", "--python", wanted.python, folder]
        return all(self.run(command) == 0 for command in [create, *commands])

    def verify(
        self,
        report: Path,
        flags: Sequence[str] = (),
        variables: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> Column:
        report.write_bytes(b"")
        command = ["python", "-m", "vllm_compat", "verify", "--report", str(report), *flags]
        self.run(command, variables, cwd)
        return read_report(report)

    def run(
        self,
        command: Sequence[str],
        variables: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> int:
        """Its output goes to stderr, which leaves stdout to the table."""
        environment = {**self._variables, **(variables or {})}
        with subprocess.Popen(command, env=environment, cwd=cwd, stdout=sys.stderr) as process:
            try:
                return process.wait()
            finally:
                process.terminate()  # which lets `verify` end its engines
                process.wait(_SECONDS_TO_END)


def verified_on(environment: Environment, project: Sequence[str], reports: Path) -> Column:
    with tempfile.TemporaryDirectory(prefix="vllm-compat-") as folder:
        lean = LeanEnvironment(environment, Path(folder, "environment"))
        report = reports / f"{environment.release}.json"
        if lean.build(project):
            return lean.verify(report, ["--logs", str(reports / environment.release)])
    problem = "Its environment couldn't be built."
    return Column(release=environment.release, cells={}, is_passed=False, problem=problem)
