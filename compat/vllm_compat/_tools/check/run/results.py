"""Each file's results from the last run, and which of them still hold.

A result is kept with the names of all the parts of the backend, and of a source tree of vLLM, that
were read for it. The next run compares the old and the new scan of each edited file, and the
tree's old and new tables, and so learns which parts have changed.
"""

import os
from collections.abc import Sequence
from typing import NamedTuple

import packaging

from ...index.query.trail import Reads
from ...index.query.watched import WatchedIndex
from ..ask.problems import Problem
from ..model.uses import ScannedModule
from ..report.advice import Adviser
from ..report.coverage import Unfollowed
from ..report.findings import Finding
from ..report.review import ToReview
from ..report.selection import Selection
from ..scan import storing
from ..scan.cache import Cache, key_for
from ..types.tables import NO_EARLIER_RUN, Earlier, Shares, Tables
from ..types.watching import MODULES, changed_items, changed_parts
from .scanning import Scan
from .trees import TreesRead, changed_in_trees, layout_of, trees_read


class Result(NamedTuple):
    """Of checking one file."""

    findings: list[Finding]
    review: list[ToReview]
    num_followed: int
    unfollowed: list[Unfollowed]


class Module(NamedTuple):
    scan: Scan
    role: str
    """Its releases and whether it is a test. Any file's result may depend on that."""


class _Stamp(NamedTuple):
    scan_key: str
    role: str


class _Kept(NamedTuple):
    result: Result
    reads: Reads
    surroundings: tuple[str, ...]


class _Run(NamedTuple):
    stamps: dict[str, _Stamp]
    """By the module's name."""
    tables: dict[str, Shares]
    results: dict[tuple[str, str], _Kept]
    """By the file's path and its module's name."""
    common: Reads
    """What was read before any file was checked. Any result may rest on it."""
    trees: TreesRead | None


class KeptResults:
    """Those of one project, in one file of the cache. A run replaces that whole."""

    def __init__(
        self,
        cache: Cache,
        selection: Selection,
        settings: Sequence[list[str]],
        modules: Sequence[Module],
        watched: WatchedIndex | None,
    ) -> None:
        """`watched` is what the checker reads in place of an index that has a source tree."""
        self._cache, self._key = cache, _key(selection, settings)
        self._index, self._watched = selection.index, watched
        self._scans = {scan.name: scan for scan, _ in modules}
        self._stamps = {scan.name: _Stamp(scan.key, role) for scan, role in modules}
        self._results: dict[tuple[str, str], _Kept] = {}
        self._last, self.earlier = _Run({}, {}, {}, Reads(), None), NO_EARLIER_RUN
        last = cache.load(self._key, _Run, Finding, Problem, Reads)
        if last and (changed := self._changed_since(last)) is not None:
            self._last, self.earlier = last, Earlier(last.tables, changed)
        self._has_news = list(self._last.stamps.items()) != list(self._stamps.items())

    def result(self, adviser: Adviser) -> Result | None:
        """That of the adviser's file, if it still holds."""
        kept = self._last.results.get(_file_of(adviser))
        if kept is None or not adviser.project.backend.tables.holds(kept.reads):
            return None
        if kept.surroundings != _surroundings(adviser, kept.result):
            return None
        self._results[_file_of(adviser)] = kept
        return kept.result

    def add(self, adviser: Adviser, result: Result, reads: Reads) -> None:
        names = Reads(tuple(reads.names()))  # so that the memos' own reads can go with the memos
        self._results[_file_of(adviser)] = _Kept(result, names, _surroundings(adviser, result))
        self._has_news = True

    def save(self, tables: Tables, common: Reads) -> None:
        if self._has_news:
            shares = tables.to_keep()  # first, since it may read the index
            trees = trees_read(self._watched, self._last.trees) if self._watched else None
            run = _Run(self._stamps, shares, self._results, common, trees)
            self._cache.save(self._key, storing.dumps(run))

    def _changed_since(self, last: _Run) -> frozenset[str] | None:
        """None if there is no telling."""
        old_names, new_names = dict.fromkeys(last.stamps), dict.fromkeys(self._stamps)
        changed = set(changed_items(MODULES, old_names, new_names))
        for name in old_names | new_names:
            before, now = last.stamps.get(name), self._stamps.get(name)
            if before == now:
                continue
            old = self._cache.load(before.scan_key, ScannedModule) if before else None
            if before and (old is None or (now and now.role != before.role)):
                return None
            changed.update(changed_parts(name, old, self._scans[name].module if now else None))
        if last.trees:
            changed.update(changed_in_trees(last.trees, self._index))
        return frozenset(changed) if changed.isdisjoint(last.common.names()) else None


def _file_of(adviser: Adviser) -> tuple[str, str]:
    return str(adviser.path), adviser.module.name


def _surroundings(adviser: Adviser, result: Result) -> tuple[str, ...]:
    return adviser.bases() + (adviser.surroundings() if result.findings else ())


def _key(selection: Selection, settings: Sequence[list[str]]) -> str:
    """Runs on other paths or releases, or with other settings, keep their results apart."""
    paths = list(map(os.path.abspath, selection.releases))
    return key_for(
        [
            layout_of(selection.index),
            list(map(str, selection.versions)),
            packaging.__version__,
            (int(selection.checked), int(selection.since), settings),
            (os.getcwd(), os.path.commonpath(paths or ["."])),
        ]
    )
