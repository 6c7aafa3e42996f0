"""Run a workflow's one job here, as GitHub's runner would, with its actions played by hand."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import yaml


@dataclass
class Run:
    is_green: bool
    summary: str
    log: str
    restored: str | None
    """The key of the cache's entry."""
    folder: Path


class Runner:
    """Each run has a new machine. Only the cache lasts, and an entry of it never changes."""

    def __init__(self, folder, repository, programs):
        self.folder, self.repository, self.programs = folder, repository, programs
        self.cache, self.count = {}, 0

    def run(self, workflow, **variables):
        self.count += 1
        context = {"github.run_id": str(self.count), "github.run_attempt": "1"}
        text = re.sub(r"\$\{\{ (github\.\w+) }}", lambda found: context[found[1]], workflow)
        [job] = yaml.safe_load(text)["jobs"].values()
        run = Run(True, "", "", None, self.folder / f"run-{self.count}")
        for name in ("home", "temp", "workspace"):
            (run.folder / name).mkdir(parents=True)
        for step in job["steps"]:
            if run.is_green or step.get("if") == "${{ !cancelled() }}":
                if "run" in step:
                    self._shell(run, step["run"], {**job["env"], **variables})
                else:
                    self._action(run, step["uses"].partition("@")[0], step.get("with"))
        return run

    def _shell(self, run, script, variables):
        summary = run.folder / "summary"
        summary.write_text("")
        variables = {
            **variables,
            "PATH": f"{self.programs}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": os.getenv("PYTHONPATH", ""),
            "HOME": str(run.folder / "home"),
            "RUNNER_TEMP": str(run.folder / "temp"),
            "GITHUB_STEP_SUMMARY": str(summary),
            "GIT_ALLOW_PROTOCOL": "file",
        }
        done = subprocess.run(
            ["bash", "-e", "-c", script],
            cwd=run.folder / "workspace",
            env=variables,
            capture_output=True,
            encoding="utf-8",
        )
        run.is_green &= done.returncode == 0
        run.summary += summary.read_text(encoding="utf-8")
        run.log += done.stdout + done.stderr

    def _action(self, run, name, inputs):
        if name == "actions/checkout":
            shutil.copytree(self.repository, run.folder / "workspace", dirs_exist_ok=True)
        elif name == "actions/cache/restore":
            keys = [key for key in self.cache if key.startswith(inputs["restore-keys"])]
            if keys:
                run.restored = keys[-1]
                shutil.copytree(self.cache[run.restored], _cached_folder(run, inputs))
        elif name == "actions/cache/save":
            if inputs["key"] not in self.cache and _cached_folder(run, inputs).exists():
                entry = self.folder / inputs["key"]
                self.cache[inputs["key"]] = shutil.copytree(_cached_folder(run, inputs), entry)
        else:
            assert name == "actions/setup-python"


def _cached_folder(run, inputs):
    return run.folder / "home" / inputs["path"].removeprefix("~/")
