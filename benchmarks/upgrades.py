"""How many of the changes in upgrades.json the checker points at. It needs git and a network."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

LABELS = Path(__file__).with_name("upgrades.json")
NEAR = 40  # lines

Upgrade = dict[str, Any]
"""A row of upgrades.json."""
Entry = dict[str, Any]
"""A finding or a review entry, as the checker's JSON has it."""


def check_out(upgrade: Upgrade, tree: Path) -> None:
    url = f"https://github.com/{upgrade['repo']}"
    subprocess.run(["git", "init", "--quiet", tree], check=True)
    subprocess.run(["git", "fetch", "--depth=1", url, upgrade["before"]], cwd=tree, check=True)
    subprocess.run(["git", "checkout", "--quiet", "FETCH_HEAD"], cwd=tree, check=True)


def points_at(change: dict[str, Any], entries: list[Entry]) -> bool:
    for entry in entries:
        is_near = entry["path"] == change["file"] and abs(entry["line"] - change["line"]) <= NEAR
        if is_near and any(word in entry["message"] for word in change["words"]):
            return True
    return False


def checked(upgrade: Upgrade, tree: Path) -> dict[str, list[Entry]]:
    releases = ["--vllm", upgrade["new"], "--since", upgrade["old"]]
    line = [sys.executable, "-m", "vllm_compat", "check", upgrade["package"], *releases]
    run = subprocess.run([*line, "--format=json"], cwd=tree, stdout=subprocess.PIPE)
    report: dict[str, list[Entry]] = json.loads(run.stdout)
    return report


def score(upgrade: Upgrade, tree: Path) -> None:
    report = checked(upgrade, tree)
    findings, review, changes = report["findings"], report["review"], upgrade["changes"]
    unfound = [each for each in changes if not points_at(each, findings)]
    missed = [each for each in unfound if not points_at(each, review)]
    print(
        f"{upgrade['repo']}: {len(changes) - len(missed)} of {len(changes)} changes, "
        f"{len(unfound) - len(missed)} only by the review list. "
        f"{len(findings)} findings, {len(review)} to review."
    )
    for each in missed:
        print(f"  missed {each['file']}:{each['line']}: {each['what']}")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="where the projects are, or are checked out")
    parser.add_argument(
        "--upgrades",
        type=Path,
        default=LABELS,
        help="a list like upgrades.json; a row's `tree` names a project that is in the folder",
    )


def trees(options: argparse.Namespace) -> Iterator[tuple[Upgrade, Path]]:
    """Each upgrade, and its project as it stood before."""
    for upgrade in json.loads(options.upgrades.read_text("utf-8")):
        tree = options.folder / upgrade.get("tree", upgrade["repo"].partition("/")[2])
        if "tree" not in upgrade and not tree.exists():
            check_out(upgrade, tree)
        yield upgrade, tree


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    for upgrade, tree in trees(parser.parse_args()):
        score(upgrade, tree)


if __name__ == "__main__":
    main()
