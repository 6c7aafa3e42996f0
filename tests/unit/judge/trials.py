"""Run a plugin on each build, and say how an edited one differs. Nothing here asks the checker."""

import io
import json
import os
import subprocess
import sys
import tokenize
from collections import Counter
from pathlib import Path

import vllm_compat

from .builds import BUILDS, is_admitted, write_builds

REFUSAL = "SystemError: refused"


class Judge:
    def __init__(self, folder):
        self._folder, self._count = folder, 0
        write_builds(folder)
        environment = {**os.environ, "PYTHONPATH": str(Path(vllm_compat.__file__).parents[1])}
        for name in ("VLLM_VERSION", "PYTHONDONTWRITEBYTECODE"):
            environment.pop(name, None)
        self._runner = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("runner.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            text=True,
        )

    def close(self):
        self._runner.communicate()

    def written(self, files):
        """Each in a new folder, so that no bytecode is stale."""
        self._count += 1
        root = self._folder / f"project{self._count}"
        (root / ".git").mkdir(parents=True)
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, "utf-8")
        return root

    def runs(self, root, plugin):
        """Outside its range, only a plugin that refuses is run."""
        is_refusing = any("refused" in text for text in plugin.files.values())
        builds = [each for each in BUILDS if is_refusing or is_admitted(each, plugin.range)]
        return {build: self._run(root, build, plugin.probes) for build in builds}

    def _run(self, root, build, probes):
        paths = [str(root), str(root / "elsewhere"), str(self._folder / build)]
        print(json.dumps({"paths": paths, "probes": probes}), file=self._runner.stdin, flush=True)
        return json.loads(self._runner.stdout.readline())


def changed_results(wanted, before, after):
    for build, run in before.items():
        for probe, old in run["results"].items():
            new = after[build]["results"][probe]
            is_promised = "value" in old and is_admitted(build, wanted)
            if (is_promised or old.get("error") == REFUSAL) and new != old:
                yield f"On {build}, {probe} gave {old}, and now gives {new}."


def changed_imports(wanted, before, after):
    """An import of vLLM's that nothing uses any more may go. None may come, or come sooner."""
    for build, run in before.items():
        if is_admitted(build, wanted) and all("value" in e for e in run["results"].values()):
            old, new = _moments(run["events"]), _moments(after[build]["events"])
            is_own_same = all(new.get(name) == at for name, at in old.items() if not _is_vllm(name))
            if not is_own_same or any(
                name not in old or at < old[name] for name, at in new.items()
            ):
                yield f"On {build}, the order was {run['events']}, and is {after[build]['events']}."


def _moments(events):
    """For each module or probe, how many of the plugin's own came before it."""
    moments, count = {}, 0
    for name in events:
        moments.setdefault(name, count)
        count += not _is_vllm(name)
    return moments


def _is_vllm(name):
    return name.partition(".")[0] == "vllm"


def lost_comments(before, after):
    """One that may go with a dead branch ends in a word which only that branch holds."""
    for name, text in before.items():
        if name.endswith(".py"):
            for comment in _comments(text) - _comments(after[name]):
                if "keep" in comment or comment.split()[-1] in after[name]:
                    yield f"{name} has lost {comment!r}."


def _comments(text):
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    comments = (each.string for each in tokens if each.type == tokenize.COMMENT)
    return Counter(part.strip() for each in comments for part in each.split("#")[1:])
