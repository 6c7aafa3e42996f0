"""Run a plugin on each build, and say how an edited one differs. Nothing here asks the checker."""

import io
import json
import os
import shutil
import subprocess
import sys
import tokenize
from collections import Counter
from pathlib import Path

import vllm_compat

from .builds import ABSENT, BUILDS, is_admitted, write_builds

REFUSAL = {"error": "SystemError: refused"}
FALLBACK = {"value": "'fallback'"}


class Judge:
    def __init__(self, folder):
        self._folder = folder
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
        """In the place of the last one."""
        root = self._folder / "project"
        shutil.rmtree(root, ignore_errors=True)
        (root / ".git").mkdir(parents=True)
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, "utf-8")
        return root

    def before(self, plugin):
        """On each build, a run of just the probes that work there, or that refuse it.

        A probe that an edit mends may patch vLLM, which would be held against the later ones.
        """
        root, runs = self.written(plugin.files), {}
        is_refusing = any("refused" in text for text in plugin.files.values())
        for build in BUILDS:
            is_in_range = is_admitted(build, plugin.range)
            probes = plugin.probes if is_in_range or is_refusing else []
            while probes and build not in runs:
                run = self._run(root, build, probes)
                results = run["results"].items()
                kept = [p for p, r in results if r == REFUSAL or (is_in_range and "value" in r)]
                if kept == probes:
                    runs[build] = run
                probes = kept
        return runs

    def after(self, files, before):
        root = self.written(files)
        return {build: self._run(root, build, [*run["results"]]) for build, run in before.items()}

    def alone(self, files, probes):
        """For files that bring their own vLLM."""
        return self._run(self.written(files), ABSENT, probes)

    def _run(self, root, build, probes):
        paths = [str(root), str(root / "elsewhere"), str(self._folder / build)]
        print(json.dumps({"paths": paths, "probes": probes}), file=self._runner.stdin, flush=True)
        return json.loads(self._runner.stdout.readline())


def changed_results(before, after, *, is_safe=True):
    """On a build that is refused, an import may now fail before the refusal is reached.

    An unsafe fix may also find what a handler did without, since that is what it is for.
    """
    for build, run in before.items():
        for probe, old in run["results"].items():
            new = after[build]["results"][probe]
            is_found = not is_safe and old == FALLBACK and "value" in new
            if new != old and not is_found and not (old == REFUSAL and "error" in new):
                yield f"On {build}, {probe} gave {old}, and now gives {new}."


def changed_imports(before, after):
    """An import of vLLM's that nothing uses any more may go. None may come, or come sooner."""
    for build, run in before.items():
        if REFUSAL not in run["results"].values():
            old, new = _moments(run["events"]), _moments(after[build]["events"])
            is_own_same = all(new.get(name) == at for name, at in old.items() if not _is_vllm(name))
            is_sooner = any(name not in old or at < old[name] for name, at in new.items())
            if is_sooner or not is_own_same:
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
