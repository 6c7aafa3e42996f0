"""`vllm-compat diff`."""

from __future__ import annotations

import argparse
import dataclasses
from typing import TYPE_CHECKING

from .options import AddParser, add_fetch_option, add_source_option, as_record
from .output import FEEDBACK, add_format_option, print_json, print_line

if TYPE_CHECKING:
    from ..index.fetch.comparison import Comparison

_STYLES = {"removed": "red", "moved": "cyan", "renamed": "cyan", "changed": "yellow"}
_ADDED = {"added": "green"}
_LINE_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def add_parser(add: AddParser) -> None:
    parser = add("diff", help="what was removed, moved, renamed or re-signed")
    for name in ("old", "new"):
        parser.add_argument(
            name,
            help="a release, a source tree, `installed`, or a revision",
        )
    parser.add_argument("prefix", nargs="?", default="vllm", help="only this module or class")
    parser.add_argument(
        "--source", action="store_true", help="show how the text of that one definition changed"
    )
    parser.add_argument("--additions", action="store_true", help="also list what is new")
    add_source_option(parser, "look revisions up in")
    add_fetch_option(parser)
    add_format_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from ..index.fetch.comparison import Comparison, DiffOptions

    comparison = Comparison(as_record(DiffOptions, options), FEEDBACK)
    old, new = comparison.old, comparison.new
    if options.source:
        return _show_source(comparison, is_json=options.format == "json")
    found = comparison.differences()
    styles = {**_STYLES, **_ADDED} if options.additions else _STYLES
    if options.format == "json":
        changes = [dataclasses.asdict(each) for each in found]
        print_json({"old": old, "new": new, "differences": changes})
        return 0
    for each in found:
        notes = list(each.changes)
        if each.old_address_works:
            notes.append("the old address still works")
        if each.successor:
            notes.append(str(each.successor))
        print_line(
            (f"{each.change:<9}", styles[each.change]),
            each.address,
            f" -> {each.new_address}" if each.new_address else "",
            (f"  {'; '.join(notes)}" if notes else "", "dim"),
        )
    counts = (f"{sum(each.change == kind for each in found)} {kind}" for kind in styles)
    print_line((f"From {old} to {new}: {', '.join(counts)}.", "bold"))
    return 0


def _show_source(comparison: Comparison, *, is_json: bool) -> int:
    old, new = comparison.old, comparison.new
    sides, lines = comparison.changed_text()
    if is_json:
        address, new_address = (str(each) if each else None for each in sides)
        found = {"address": address, "new_address": new_address, "lines": lines}
        print_json({"old": old, "new": new, **found})
        return 0
    for line in lines:
        print_line((line.expandtabs(), _LINE_STYLES.get(line[0], "")))
    if not lines:
        print_line(f"{sides.new} is the same in {old} and {new}.")
    return 0
