"""Plant a fault in a folder, and run the commands on what is in it."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Verified:
    status: int
    report: dict

    @property
    def results(self):
        """Each scenario's, by its name."""
        return {each["name"]: each for each in self.report["scenarios"]}


def rewrite(file, right, wrong):
    source = file.read_text("utf-8")
    assert source.count(right) == 1
    file.write_text(source.replace(right, wrong), "utf-8")


def install(folder, name, group="vllm.general_plugins", **entry_points):
    """What is in the folder then counts as installed, for the commands that `run` runs there."""
    metadata = folder / f"{name.replace('-', '_')}-1.dist-info"
    metadata.mkdir(exist_ok=True)
    (metadata / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
    lines = "".join(f"{key} = {target}\n" for key, target in entry_points.items())
    (metadata / "entry_points.txt").write_text(f"[{group}]\n{lines}")


def run(folder, *arguments):
    """With the folder first on the path."""
    path = os.pathsep.join(filter(None, [str(folder), os.getenv("PYTHONPATH")]))
    return subprocess.run(
        [sys.executable, "-m", "vllm_compat", *map(str, arguments)],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": path},
        stdout=subprocess.PIPE,
        text=True,
    )


def verify(folder, *flags):
    done = run(folder, "verify", "--format", "json", *flags)
    print(done.stdout)
    return Verified(done.returncode, json.loads(done.stdout))
