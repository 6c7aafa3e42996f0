"""`vllm-compat diff`."""

import argparse
import dataclasses
import re

from ..._core.errors import UsageError
from ..index.fetch.choosing import load_index
from ..index.storage.index import Index
from .options import AddParser, with_source
from .output import add_format_option, print_json, print_line, show_progress, tell

_STYLES = {"removed": "red", "moved": "cyan", "renamed": "cyan", "changed": "yellow"}
_ADDED = {"added": "green"}
_LINE_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_RELEASE = re.compile(r"\s*v?\d[\w.+]*\s*")


def add_parser(add: AddParser) -> None:
    parser = add("diff", help="what was removed, moved, renamed or re-signed")
    for name in ("old", "new"):
        parser.add_argument(name, help="a release, the path of a checkout, or `installed`")
    parser.add_argument("prefix", nargs="?", default="vllm", help="only this module or class")
    parser.add_argument(
        "--source", action="store_true", help="show how the text of that one definition changed"
    )
    parser.add_argument("--additions", action="store_true", help="also list what is new")
    add_format_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from ..index.compare.diff import diff

    index, names = (
        load_index(*filter(_RELEASE.fullmatch, (options.old, options.new)), tell=tell),
        [],
    )
    for side in (options.old, options.new):
        if _RELEASE.fullmatch(side):
            position = index.position(side)
        else:
            index, position = with_source(index, side)
        names.append(index.releases[position])
    old, new = names
    if options.source:
        return _show_source(options, index, old, new)
    sides = index.releases.index(old), index.releases.index(new)
    found = diff(index, *sides, options.prefix, additions=options.additions)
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


def _show_source(options: argparse.Namespace, index: Index, old: str, new: str) -> int:
    from packaging.version import Version

    from ..index.fetch.files import Files
    from ..index.fetch.source_diff import sides_of, source_diff
    from ..index.fetch.sources import release_sources
    from ..index.fetch.trees import tree_sources

    def files_of(side: str, release: str) -> Files:
        if _RELEASE.fullmatch(side):
            return release_sources(Version(release), show_progress)
        return tree_sources(side)

    if options.prefix == "vllm":
        raise UsageError("--source needs the name of a function, a class or a module.")
    sides = sides_of(index, options.prefix, index.releases.index(old), index.releases.index(new))
    lines = source_diff(sides, (old, new), (files_of(options.old, old), files_of(options.new, new)))
    if options.format == "json":
        address, new_address = (str(each) if each else None for each in sides)
        found = {"address": address, "new_address": new_address, "lines": lines}
        print_json({"old": old, "new": new, **found})
        return 0
    for line in lines:
        print_line((line.expandtabs(), _LINE_STYLES.get(line[0], "")))
    if not lines:
        print_line(f"{sides.new} is the same in {old} and {new}.")
    return 0
