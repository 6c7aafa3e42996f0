"""`vllm-compat diff`."""

import argparse
import dataclasses
import re

from .options import AddParser, load_index, with_source
from .output import add_format_option, print_json, print_line

_STYLES = {"removed": "red", "moved": "cyan", "renamed": "cyan", "changed": "yellow"}
_RELEASE = re.compile(r"\s*v?\d[\w.+]*\s*")


def add_parser(add: AddParser) -> None:
    parser = add("diff", help="what was removed, moved, renamed or re-signed")
    for name in ("old", "new"):
        parser.add_argument(name, help="a release, the path of a checkout, or `installed`")
    parser.add_argument("prefix", nargs="?", default="vllm", help="only this module or class")
    add_format_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from ..index.query.diff import diff

    index, names = load_index(*filter(_RELEASE.fullmatch, (options.old, options.new))), []
    for side in (options.old, options.new):
        if _RELEASE.fullmatch(side):
            position = index.position(side)
        else:
            index, position = with_source(index, side)
        names.append(index.releases[position])
    old, new = names
    found = diff(index, index.releases.index(old), index.releases.index(new), options.prefix)
    if options.format == "json":
        changes = [dataclasses.asdict(each) for each in found]
        print_json({"old": old, "new": new, "differences": changes})
        return 0
    for each in found:
        notes = list(each.changes)
        if each.old_address_works:
            notes.append("the old address still works")
        print_line(
            (f"{each.change:<9}", _STYLES[each.change]),
            each.address,
            f" -> {each.new_address}" if each.new_address else "",
            (f"  {'; '.join(notes)}" if notes else "", "dim"),
        )
    counts = (f"{sum(each.change == kind for each in found)} {kind}" for kind in _STYLES)
    print_line((f"From {old} to {new}: {', '.join(counts)}.", "bold"))
    return 0
