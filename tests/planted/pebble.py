"""A copy of the example model plugin, which counts as installed for the commands that it runs."""

import shutil
from pathlib import Path

from running import install, rewrite, run, verify

EXAMPLE = Path(__file__).parents[2] / "examples/model_plugin"
RECORD = Path(__file__).with_name("pebble-0.20.0.json")
"""A real run made it, of the example as it is. Never regenerate it: users have such files."""


class Pebble:
    def __init__(self, folder):
        self.folder = Path(shutil.copytree(EXAMPLE, folder / EXAMPLE.name))
        install(self.folder, "vllm-pebble-model", pebble_model="pebble_model:register")

    def edit(self, right, wrong):
        rewrite(self.folder / "pebble_model/model.py", right, wrong)

    def run(self, *arguments):
        return run(self.folder, *arguments)

    def verified(self, *flags):
        """The exit status, and each result by its name."""
        usual = ["--host", "--model", "config.json", "--scenario", "basic"]
        done = verify(self.folder, *usual, *flags)
        return done.status, done.results
