"""What a run has read of the index's source trees, and which parts of that have changed since."""

import dataclasses
import json
from collections.abc import Iterator
from typing import NamedTuple

from ...index.derive.later_moves import all_matches
from ...index.model.matches import Match
from ...index.model.releases import Releases
from ...index.query.watched import ANYTHING, LABELS, WatchedIndex, changed_in
from ...index.storage.index import Index
from ..types.lineages import changed_by_matches

_NO_TABLE = b"{}"


class TreesRead(NamedTuple):
    digest: str
    """Of the whole index."""
    labels: list[str]
    lines: dict[str, list[bytes]]
    """Each table that was read, as each tree stores it."""
    matches: list[list[Match]]
    """Those of each step to or from a tree."""


def trees_in(index: Index) -> Releases:
    """The releases that may hold something else in the next run."""
    headers = enumerate(each.header for each in index.stored)
    return Releases.of(p for p, each in headers if each.digest is not None and not each.is_delta)


def layout_of(index: Index) -> str:
    """It differs between two indexes unless they differ only in their trees' names and contents."""
    trees = trees_in(index)
    others = Index(index.stored[each] for each in index.everywhere.without(trees))
    headers = [
        dataclasses.replace(index.stored[each].header, release="", previous=None, digest=None)
        for each in trees
    ]
    return ascii([others.digest(), trees, headers, index.previous])


def trees_read(watched: WatchedIndex, last: TreesRead | None) -> TreesRead:
    """With the tables of the last run, on which the results that were kept from it rest."""
    index, tables = watched.plain, watched.tables_read.union(last.lines if last else ())
    lines = {table: _lines(index, table) for table in tables}
    return TreesRead(index.digest(), index.releases, lines, _matches(index))


def changed_in_trees(last: TreesRead, index: Index) -> Iterator[str]:
    """The index has the layout of the last run's."""
    if last.digest == index.digest():
        return
    yield ANYTHING
    if last.labels != index.releases:
        yield LABELS
    for table, lines in last.lines.items():
        for old, new in zip(lines, _lines(index, table), strict=True):
            if old != new:
                yield from changed_in(table, json.loads(old), json.loads(new))
    for before, now in zip(last.matches, _matches(index), strict=True):
        yield from changed_by_matches(index, before, now)


def _lines(index: Index, table: str) -> list[bytes]:
    return [index.stored[each].lines.get(table, _NO_TABLE) for each in trees_in(index)]


def _matches(index: Index) -> list[list[Match]]:
    trees = set(trees_in(index))
    steps = (each for each in index.everywhere if trees & {each, index.previous[each]})
    return [all_matches(index, each) for each in steps]
