"""Where the review list ranks the functions that an upgrade changed. It needs git and a network."""

import argparse
import ast
import json
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

URL = "https://github.com/vllm-project/vllm-ascend"
PACKAGE = "vllm_ascend"


class Upgrade(NamedTuple):
    commit: str
    old: str
    new: str


UPGRADES = [
    Upgrade("cd0ac76e00641334700e9dfafff4e3cd748d0bd3", "0.16.0", "0.18.0"),
    Upgrade("6003e3222b7a6d2f08753e03fe2aa44690da2dcf", "0.23.0", "0.25.1"),
    Upgrade("bf016a1bc151ec1afcdeee50a9542b123009ce93", "0.26.0", "0.27.1"),
]


def check_out(upgrade: Upgrade, revision: str, tree: Path) -> None:
    subprocess.run(["git", "init", "--quiet", tree], check=True)
    subprocess.run(["git", "fetch", "--depth=2", URL, upgrade.commit], cwd=tree, check=True)
    subprocess.run(["git", "checkout", "--quiet", revision], cwd=tree, check=True)


def review_list(upgrade: Upgrade, tree: Path) -> list[dict[str, Any]]:
    releases = ["--vllm", upgrade.new, "--since", upgrade.old]
    line = [sys.executable, "-m", "vllm_compat", "check", PACKAGE, *releases, "--format=json"]
    report = json.loads(subprocess.run(line, cwd=tree, stdout=subprocess.PIPE).stdout)
    return list(report["review"])


def subject(entry: dict[str, Any]) -> tuple[str, str]:
    """The file, and the name of the project's function."""
    return entry["path"], entry["message"].partition("()")[0]


def syntax(tree: Path, path: str, name: str) -> list[str]:
    """Of each definition of that name in the file."""
    file = tree / path
    nodes: list[ast.AST] = [ast.parse(file.read_bytes())] if file.exists() else []
    for part in name.split("."):
        inner = (each for node in nodes for each in ast.walk(node))
        nodes = [each for each in inner if isinstance(each, ast.stmt) and defines(each, part)]
    return list(map(ast.dump, nodes))


def defines(node: ast.stmt, name: str) -> bool:
    return getattr(node, "name", None) == name


def measure(upgrade: Upgrade, before: Path, after: Path) -> None:
    entries, later = review_list(upgrade, before), review_list(upgrade, after)
    later_ranks = {subject(each): rank for rank, each in enumerate(later, 1)}
    by_file = sorted(entries, key=lambda each: (each["path"], each["line"]))
    num_folded = sum(each["is_folded"] for each in entries)
    print(f"{upgrade.commit[:10]}: {len(entries)} entries, {num_folded} of them folded")
    print("  rank  by file  after the commit")
    for rank, entry in enumerate(entries, 1):
        path, name = subject(entry)
        if syntax(before, path, name) != syntax(after, path, name):
            later_rank = later_ranks.get((path, name), "gone")
            print(f"  {rank:4}  {by_file.index(entry) + 1:7}  {later_rank:>16}  {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="where COMMIT/before and COMMIT/after are, or are checked out"
    )
    folder = parser.parse_args().folder
    for upgrade in UPGRADES:
        before, after = (folder / upgrade.commit[:10] / side for side in ("before", "after"))
        for tree, revision in ((before, "FETCH_HEAD^"), (after, "FETCH_HEAD")):
            if not tree.exists():
                check_out(upgrade, revision, tree)
        measure(upgrade, before, after)


if __name__ == "__main__":
    main()
