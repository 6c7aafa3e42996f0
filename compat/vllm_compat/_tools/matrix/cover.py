"""The fewest releases that have, between them, every way in which vLLM differs for a backend."""

from collections.abc import Iterable, Sequence

from ..check.report.differences import ways_in
from ..check.report.selection import Selection
from ..check.run.checking import Checker
from ..check.scan.cache import Cache, cache_folder
from ..index.fetch.trees import versions_of
from ..index.model.releases import NO_RELEASES, Releases
from ..index.storage.index import Index
from ..project.files import SourceFile


def ways_for(index: Index, sources: Sequence[SourceFile], releases: Releases) -> set[Releases]:
    selection = Selection(index, versions_of(index, None), {e.path: releases for e in sources})
    checker = Checker(sources, selection, cache=Cache(cache_folder()))
    checker.read({})
    modules = (scan.module for scan in checker.scans.values())
    return {releases, *(way for e in modules for way in ways_in(checker.project, e, releases))}


def fewest(ways: Iterable[Releases]) -> Releases:
    """A smallest set that meets each of these. Among equals, it prefers later releases."""
    distinct = set(ways)
    # A release that serves a way also serves every wider one.
    narrowest = [e for e in distinct if not any(o != e and o.is_within(e) for o in distinct)]
    narrowest.sort(key=lambda way: (len(way), -way.last))
    limit = 0
    while (found := _within(narrowest, limit)) is None:
        limit += 1
    return found


def _within(ways: Sequence[Releases], limit: int) -> Releases | None:
    if not ways:
        return NO_RELEASES
    if _num_apart(ways) > limit:
        return None
    tried: list[set[Releases]] = []
    for position in sorted(ways[0], reverse=True):
        rest = [way for way in ways if position not in way]
        if any(earlier.issubset(rest) for earlier in tried):
            continue  # a release that has been tried left less to do
        tried.append(set(rest))
        if (found := _within(rest, limit - 1)) is not None:
            return found | Releases.only(position)
    return None


def _num_apart(ways: Sequence[Releases]) -> int:
    """Ways that share no release each need their own."""
    taken, count = NO_RELEASES, 0
    for way in sorted(ways, key=lambda each: each.last):
        if not way & taken:
            taken, count = taken | way, count + 1
    return count
