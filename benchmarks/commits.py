"""How many planted breaks `check --since` gives the right commit, in a history of real changes.

Run it as `python benchmarks/commits.py [SEED]`. The seed chooses the breaks and their commits.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from packaging.version import Version

from planted_breaks import choose
from vllm_compat._tools.index.fetch.sources import release_sources
from vllm_history import Plant, build, git

OLD, NEW = "0.35.0", "0.36.0"
COMMITS, BREAKS = 200, 20


def check(folder: Path, title: str, *arguments: str) -> Any:
    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    command = [sys.executable, "-m", "vllm_compat", "check", "plugin", "--format", "json"]
    variables, start = {**os.environ, "XDG_CACHE_HOME": str(folder / "cache")}, cpu()
    done = subprocess.run(
        [*command, "--vllm-source", "vllm", *arguments],
        cwd=folder,
        env=variables,
        stdout=subprocess.PIPE,
        check=False,
    )
    print(f"{title}: {cpu() - start:.1f} s of CPU")
    return json.loads(done.stdout)


def main(folder: Path, seed: int) -> int:
    old, new = (release_sources(Version(each)) for each in (OLD, NEW))
    breaks = choose(old, new, BREAKS, seed)
    numbers = random.Random(seed).sample(range(1, COMMITS + 1), BREAKS)
    plants = [Plant(number, each.edits) for number, each in zip(numbers, breaks, strict=True)]
    hashes = build(folder / "vllm", old, new, tag=f"v{OLD}", count=COMMITS, plants=plants)
    (folder / "plugin").mkdir()
    for number, each in zip(numbers, breaks, strict=True):
        (folder / f"plugin/at_{number}.py").write_text(each.plugin, "utf-8")

    git(folder / "vllm", "checkout", "--quiet", hashes[-2])
    check(folder, "A first check without commits")
    check(folder, f"Then with {COMMITS - 1} commits to read", "--since", hashes[0])
    git(folder / "vllm", "checkout", "--quiet", hashes[-1])
    report = check(folder, "After one more commit", "--since", hashes[0])
    by_tag = check(folder, "The same from the release's tag", "--since", OLD)

    num_right = 0
    for number, each in sorted(zip(numbers, breaks, strict=True)):
        named = _named(report, hashes, number), _named(by_tag, hashes, number)
        num_right += named == ({number}, {number})
        if named != ({number}, {number}):
            print(f"Commit {number} planted {each.kind}, and the reports name {named}.")
    clean = report["clean_up_to"] and hashes.index(report["clean_up_to"]["hash"])
    print(f"Clean up to commit {clean}. The first break is in commit {min(numbers)}.")
    print(f"{num_right} of {BREAKS} breaks have the right commit, and no other.")
    return int(num_right < BREAKS)


def _named(report: Any, hashes: list[str], number: int) -> set[int | None]:
    """The commits of the findings in one break's file. None stands for a finding without one."""
    own = [each for each in report["findings"] if Path(each["path"]).stem == f"at_{number}"]
    commits = (commit for each in own for commit in each["commits"] or [None])
    return {commit and hashes.index(commit["hash"]) for commit in commits}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary), int(sys.argv[1]) if sys.argv[1:] else 0))
