"""A copy of the example model plugin, which counts as installed for the commands that it runs."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples/model_plugin"
RECORD = Path(__file__).with_name("pebble-0.20.0.json")
"""A real run made it, of the example as it is. Never regenerate it: users have such files."""


class Pebble:
    def __init__(self, folder):
        self.folder = Path(shutil.copytree(EXAMPLE, folder / EXAMPLE.name))
        info = self.folder / "vllm_pebble_model-0.1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Name: vllm-pebble-model\nVersion: 0.1.0\n")
        entry = "[vllm.general_plugins]\npebble_model = pebble_model:register\n"
        (info / "entry_points.txt").write_text(entry)

    def edit(self, right, wrong):
        path = self.folder / "pebble_model/model.py"
        source = path.read_text("utf-8")
        assert source.count(right) == 1
        path.write_text(source.replace(right, wrong), "utf-8")

    def run(self, *arguments):
        path = os.pathsep.join(filter(None, [str(self.folder), os.getenv("PYTHONPATH")]))
        return subprocess.run(
            [sys.executable, "-m", "vllm_compat", *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, "PYTHONPATH": path},
            stdout=subprocess.PIPE,
            text=True,
        )

    def verified(self, *flags):
        """The exit status, and each result by its name."""
        usual = ["--host", "--model", "config.json", "--scenario", "basic", "--format", "json"]
        done = self.run("verify", *usual, *flags)
        print(done.stdout)
        return done.returncode, {e["name"]: e for e in json.loads(done.stdout)["scenarios"]}
