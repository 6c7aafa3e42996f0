"""What ty newly says of real projects after `check --fix`, on the release that they worked on.

The checker can't judge its own fixes. Each new diagnostic is for a person to read.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from type_checker import add_sources_option, diagnostics, upstream_folder
from upgrades import Upgrade, add_options, trees


def counted(tree: Path, package: str, upstream: Path) -> Counter[tuple[str, str]]:
    """By path and text, since lines move."""
    return Counter((each.path, each.text) for each in diagnostics(tree, package, upstream))


def judge(upgrade: Upgrade, source: Path, upstream: Path) -> None:
    package, releases = upgrade["package"], f"{upgrade['old']},{upgrade['new']}"
    with tempfile.TemporaryDirectory() as temporary:
        tree = Path(temporary)
        shutil.copytree(source / package, tree / package)
        before = counted(tree, package, upstream)
        print(f"{source.name}, on {upgrade['old']}: {before.total()} diagnostics before.")
        for flags in (["--fix"], ["--fix", "--unsafe-fixes"]):
            line = [sys.executable, "-m", "vllm_compat", "check", package, "--vllm", releases]
            run = subprocess.run([*line, *flags, "--format=json"], cwd=tree, stdout=subprocess.PIPE)
            fixed, after = json.loads(run.stdout)["fixed"], counted(tree, package, upstream)
            new = after - before
            print(
                f"  {' '.join(flags)}: {len(fixed['findings'])} fixed in {len(fixed['files'])} "
                f"files, {len(fixed['skipped'])} left alone, {new.total()} new diagnostics."
            )
            for (path, text), count in sorted(new.items()):
                print(f"    {count} in {path}: {text}")
            before = after


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    add_sources_option(parser)
    options = parser.parse_args()
    for upgrade, source in trees(options):
        judge(upgrade, source, upstream_folder(upgrade["old"], options))


if __name__ == "__main__":
    main()
