"""How many of the changes in upgrades.json the checker points at. It needs git and a network."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

LABELS = Path(__file__).with_name("upgrades.json")
NEAR = 40  # lines


def check_out(upgrade: dict[str, Any], tree: Path) -> None:
    url = f"https://github.com/{upgrade['repo']}"
    subprocess.run(["git", "init", "--quiet", tree], check=True)
    subprocess.run(["git", "fetch", "--depth=1", url, upgrade["before"]], cwd=tree, check=True)
    subprocess.run(["git", "checkout", "--quiet", "FETCH_HEAD"], cwd=tree, check=True)


def points_at(change: dict[str, Any], entries: list[dict[str, Any]]) -> bool:
    for entry in entries:
        is_near = entry["path"] == change["file"] and abs(entry["line"] - change["line"]) <= NEAR
        if is_near and any(word in entry["message"] for word in change["words"]):
            return True
    return False


def score(upgrade: dict[str, Any], tree: Path) -> None:
    releases = ["--vllm", upgrade["new"], "--since", upgrade["old"]]
    line = [sys.executable, "-m", "vllm_compat", "check", upgrade["package"], *releases]
    report = json.loads(
        subprocess.run([*line, "--format=json"], cwd=tree, capture_output=True).stdout
    )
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the projects are, or are checked out")
    folder = parser.parse_args().folder
    for upgrade in json.loads(LABELS.read_text("utf-8")):
        tree = folder / upgrade["repo"].partition("/")[2]
        if not tree.exists():
            check_out(upgrade, tree)
        score(upgrade, tree)


if __name__ == "__main__":
    main()
