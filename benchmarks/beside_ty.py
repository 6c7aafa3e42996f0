"""What ty newly says on each real upgrade's later release, beside what the checker says.

It scores both against the upgrade's changes, and lists ty's diagnostics that the checker lacks.
"""

import argparse
from collections import Counter
from pathlib import Path

from type_checker import Diagnostic, add_sources_option, diagnostics, upstream_folder
from upgrades import Entry, Upgrade, add_options, checked, points_at, trees


def new_diagnostics(upgrade: Upgrade, tree: Path, options: argparse.Namespace) -> list[Diagnostic]:
    """Those on a line that has more of that rule than before, since their words hold signatures."""
    old, new = (
        diagnostics(tree, upgrade["package"], upstream_folder(upgrade[side], options))
        for side in ("old", "new")
    )
    before = Counter((each.path, each.line, each.rule) for each in old)
    after = Counter((each.path, each.line, each.rule) for each in new)
    grown = after - before
    return [each for each in new if (each.path, each.line, each.rule) in grown and each not in old]


def is_told(diagnostic: Diagnostic, findings: list[Entry]) -> bool:
    return any(
        each["path"] == diagnostic.path
        and each["line"] <= diagnostic.end_line
        and diagnostic.line <= each["end_line"]
        for each in findings
    )


def compare(upgrade: Upgrade, tree: Path, options: argparse.Namespace) -> None:
    report, theirs = checked(upgrade, tree), new_diagnostics(upgrade, tree, options)
    ours = report["findings"] + report["review"]
    as_entries = [{"path": each.path, "line": each.line, "message": each.text} for each in theirs]
    changes = upgrade["changes"]
    lacking = [each for each in theirs if not is_told(each, report["findings"])]
    print(
        f"{tree.name}: of {len(changes)} changes, the checker finds "
        f"{sum(points_at(each, ours) for each in changes)} and ty "
        f"{sum(points_at(each, as_entries) for each in changes)}. "
        f"The checker lacks {len(lacking)} of ty's {len(theirs)} new diagnostics."
    )
    for each in sorted(lacking):
        print(f"  {each.path}:{each.line}: {each.text}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    add_sources_option(parser)
    options = parser.parse_args()
    for upgrade, tree in trees(options):
        compare(upgrade, tree, options)


if __name__ == "__main__":
    main()
