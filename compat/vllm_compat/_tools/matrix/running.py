"""Run `verify` on one release, in a lean environment."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..._core.errors import UsageError
from ..project.environments import LOCAL_ONLY, Environment
from ..verify.stored import Column, read_report
from .installing import install_commands

_SECONDS_TO_END = 30
_LONGEST_CAUSE = 500


class BuildError(Exception):
    """Its message is the cause, on one line."""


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

    def build(self, project: Sequence[str]) -> None:
        wanted, folder = self._environment, str(self._folder)
        commands = install_commands(folder, wanted.release, wanted.cutoff, project)
        create = ["uv", "venv", "--quiet", "--clear", "--python", wanted.python, folder]
        for command in [create, *commands]:
            done = subprocess.run(
                command, env=self._variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
            )
            output = _without_credentials(done.stdout.decode(errors="replace"))
            print(output, end="", file=sys.stderr)
            if done.returncode:
                raise BuildError(_cause_in(output) or f"{command[0]} ended with {done.returncode}.")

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


def _without_credentials(output: str) -> str:
    """A URL may hold one before its host, or in its query."""
    return re.sub(r"(://)(?:[^\s/]*@)?([^\s?]*)(?:\?[^\s`)]*)?", r"\1\2", output)


def _cause_in(output: str) -> str:
    """uv starts an error with one of two marks, and draws lines beside its causes."""
    start = re.search(r"^\s*(\N{MULTIPLICATION SIGN}|error:)", output, re.MULTILINE)
    text = re.sub("[\u2500-\u25ff]", " ", output[start.end() if start else 0 :])
    return textwrap.shorten(text, _LONGEST_CAUSE, placeholder=" ...")
