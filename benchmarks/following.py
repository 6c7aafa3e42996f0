"""`check --vllm-source` after one more commit of vLLM, beside the first check with empty caches.

The history leads from one release to the next with a commit for each folder. The commits that are
timed are spread evenly over it, and are joined by those that change what every backend uses.
"""

import argparse
import os
import posixpath
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from checker import BACKEND, downloaded_backend
from vllm_compat._tools.index.fetch.sources import release_sources
from vllm_history import build, git

OLD, NEW = "0.35.0", "0.36.0"
EXAMPLE = Path(__file__).parents[1] / "examples/torch_backend"
MOST_USED = {"vllm/config", "vllm/v1/worker"}


class Timed(NamedTuple):
    cpu: float
    wall: float
    report: bytes


class Commit(NamedTuple):
    hash: str
    folder: str


def timed(command: list[str]) -> Timed:
    """With the CPU time of the command's workers and of git."""
    before, started = os.times(), time.perf_counter()
    done = subprocess.run(command, capture_output=True)
    wall, after = time.perf_counter() - started, os.times()
    if done.returncode not in (0, 1) or not done.stdout:
        sys.exit(f"{command} failed: {done.stderr.decode()}")
    user = after.children_user - before.children_user
    system = after.children_system - before.children_system
    return Timed(user + system, wall, done.stdout)


def sampled_commits(checkout: Path, count: int) -> list[Commit]:
    old, new = release_sources(Version(OLD)), release_sources(Version(NEW))
    changed = (path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
    folders = sorted(set(map(posixpath.dirname, changed)))
    _, *hashes = build(checkout, old, new, tag=f"v{OLD}", count=len(folders))
    spread = {(2 * each + 1) * len(folders) // (2 * count) for each in range(count)}
    return [
        Commit(commit, folder)
        for number, (commit, folder) in enumerate(zip(hashes, folders, strict=True))
        if number in spread or folder in MOST_USED
    ]


def follow(command: list[str], checkout: Path, commits: list[Commit], *, compares: bool) -> None:
    def check_at(revision: str) -> Timed:
        git(checkout, "checkout", "--quiet", "--detach", revision)
        return timed(command)

    shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)
    first, later = check_at(f"{commits[0].hash}^"), []
    print(f"  {'the first check':<60}{first.cpu:6.1f} s CPU{first.wall:6.1f} s", flush=True)
    for commit in commits:
        check_at(f"{commit.hash}^")
        later.append(run := check_at(commit.hash))
        print(f"  {commit.folder[-58:]:<60}{run.cpu:6.1f} s CPU{run.wall:6.1f} s", flush=True)
        if compares and run.report != timed([*command, "--no-cache"]).report:
            sys.exit(f"The report differs from one without the cache, at {commit.folder}.")
    for name, pick in (("median", statistics.median), ("worst", max)):
        cpu = pick([each.cpu for each in later]) / first.cpu
        wall = pick([each.wall for each in later]) / first.wall
        print(f"  {name}: {cpu:.3f} of the first check's CPU time, {wall:.3f} of its wall time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugins", nargs="*", type=Path, help=f"default: the example, {BACKEND}")
    parser.add_argument("--commits", type=int, default=7, help="how many to spread evenly")
    parser.add_argument("--compare", action="store_true", help="hold each to a run with no cache")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        commits = sampled_commits(checkout := folder / "vllm", options.commits)
        plugins = options.plugins or [EXAMPLE, downloaded_backend(folder)]
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
        for plugin in plugins:
            check = [sys.executable, "-m", "vllm_compat", "check", str(plugin), "--format=json"]
            for since in ([], ["--since", f"v{OLD}"]):
                print(plugin.name, *since)
                command = [*check, "--vllm-source", str(checkout), *since]
                follow(command, checkout, commits, compares=options.compare)


if __name__ == "__main__":
    main()
