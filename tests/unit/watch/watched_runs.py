"""Run a script under watch, beside a made-up vLLM and a plugin."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

from vllm_compat._tools.watch.model.board import VARIABLE, Board
from vllm_compat._tools.watch.results.comparing import differences
from vllm_compat._tools.watch.results.gathering import gathered
from vllm_compat._tools.watch.results.record import as_json, from_json

START = """
from vllm_compat._tools.watch import process
process.start()
board = process._observer and process._observer.board
"""
# The watcher knows an array by its module and class.
NUMPY = """
class ndarray:
    def __init__(self, *shape, dtype="float32"):
        self.shape, self.dtype = shape, dtype
"""


class Project:
    def __init__(self, folder):
        self.folder, self._runs = folder, 0
        self.write({"vllm/__init__.py": "", "numpy.py": NUMPY, "plugin/__init__.py": ""})

    def write(self, files):
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text).lstrip("\n"), "utf-8")

    def python(self, *arguments, **environment):
        path = os.pathsep.join(filter(None, [str(self.folder), os.getenv("PYTHONPATH")]))
        environment = {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1", **environment}
        return subprocess.run(
            [sys.executable, *arguments],
            cwd=self.folder,
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
        )

    def run(self, script, roots=("plugin",), status=0, **environment):
        """It starts on the occasion "one", which finishes."""
        self._runs += 1
        places = [self.folder / each for each in roots]
        self.board = Board.create(self.folder / f"board {self._runs}", places)
        self.board.begin("one")
        environment[VARIABLE] = str(self.board.folder)
        self.done = self.python("-c", START + textwrap.dedent(script), **environment)
        assert self.done.returncode == status, self.done.stderr
        self.board.finish("one")
        return gathered([self.board])

    def differences(self, then, now):
        """With the first as it is stored."""
        stored = from_json(as_json(then.record), "the record")
        found = differences(stored, now.record, self.board.roots)
        return [f"{Path(each.path).name}:{each.line}: {each.message}" for each in found]
