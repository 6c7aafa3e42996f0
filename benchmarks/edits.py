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
from typing import Any, NamedTuple

from packaging.version import Version

import vllm_compat
from upgrades import LABELS, check_out
from vllm_compat._tools.base.feedback import silently
from vllm_compat._tools.index.fetch.download.wheels import PackageIndex


class Diagnostic(NamedTuple):
    """Without its line, since lines move."""

    path: str
    text: str


def unpack(release: str, folder: Path) -> None:
    index = PackageIndex()
    for name, data in index.read(index.wheel(Version(release)), silently).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def diagnostics(tree: Path, package: str, upstream: Path) -> Counter[Diagnostic]:
    paths = [upstream, Path(vllm_compat.__file__).parents[1], (tree / package).parent]
    line = ["ty", "check", "--output-format=gitlab", "--exit-zero", "--python-version=3.12"]
    line += [f"--extra-search-path={each}" for each in paths]
    run = subprocess.run([*line, package], cwd=tree, stdout=subprocess.PIPE, check=True)
    found = json.loads(run.stdout)
    return Counter(Diagnostic(each["location"]["path"], each["description"]) for each in found)


def judge(upgrade: dict[str, Any], source: Path, upstream: Path) -> None:
    package, releases = upgrade["package"], f"{upgrade['old']},{upgrade['new']}"
    with tempfile.TemporaryDirectory() as temporary:
        tree = Path(temporary)
        shutil.copytree(source / package, tree / package)
        before = diagnostics(tree, package, upstream)
        print(f"{source.name}, on {upgrade['old']}: {before.total()} diagnostics before.")
        for flags in (["--fix"], ["--fix", "--unsafe-fixes"]):
            line = [sys.executable, "-m", "vllm_compat", "check", package, "--vllm", releases]
            run = subprocess.run([*line, *flags, "--format=json"], cwd=tree, stdout=subprocess.PIPE)
            fixed, after = json.loads(run.stdout)["fixed"], diagnostics(tree, package, upstream)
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
    parser.add_argument("folder", type=Path, help="where the projects are, or are checked out")
    parser.add_argument(
        "--upgrades",
        type=Path,
        default=LABELS,
        help="a list like upgrades.json; a row's `tree` names a project that is in the folder",
    )
    parser.add_argument("--sources", type=Path, help="where RELEASE/vllm is, or is unpacked")
    options = parser.parse_args()
    for upgrade in json.loads(options.upgrades.read_text("utf-8")):
        source = options.folder / upgrade.get("tree", upgrade["repo"].partition("/")[2])
        if "tree" not in upgrade and not source.exists():
            check_out(upgrade, source)
        upstream = (options.sources or options.folder / "vllm").absolute() / upgrade["old"]
        if not upstream.exists():
            unpack(upgrade["old"], upstream)
        judge(upgrade, source, upstream)


if __name__ == "__main__":
    main()
