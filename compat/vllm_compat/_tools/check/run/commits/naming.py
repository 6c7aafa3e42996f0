"""From a finished check of a checkout to its commits, with what an earlier run has left."""

import os
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from ....base.feedback import Progress
from ....index.fetch.checkout import Checkout, CheckoutError, Commit
from ....index.fetch.snapshots import Snapshot
from ....index.fetch.trees import tree_sources
from ...model.marks import is_commit
from ...report.findings import UNREADABLE_FILE, Finding
from ...report.review import ToReview
from ...rules.stale_copies import UNUSABLE_MARK
from ...scan import storing
from ...scan.cache import Cache, key_for
from ..source import WithSource
from .arrivals import Checked, arrivals_along, symptoms_along
from .chain import chain_of, with_late_moves
from .originals import Originals
from .records import UNCOMMITTED, Arrivals, Attribution, Symptom, symptoms_of
from .walk import Step, Walk


class _LastRun(NamedTuple):
    head: Commit
    arrivals: Arrivals


class Namer:
    def __init__(
        self, checkout: Checkout, source: WithSource, cache: Cache | None, progress: Progress
    ) -> None:
        self._source, self._cache, self._progress = source, cache, progress
        start = source.since_commit or _branch_point(
            checkout, source.index.releases[source.since.last]
        )
        working_tree = Snapshot.of(tree_sources(str(checkout.root)))
        self._walk = Walk(checkout, start, working_tree, cache, progress)

    def attribution(
        self,
        projects: Sequence[Checked],
        findings: Sequence[Finding],
        review: Sequence[ToReview],
        *,
        is_fixed: bool,
    ) -> Attribution:
        """`findings` include those that a baseline hides. After fixes, the scans aren't theirs."""
        walk, cache = self._walk, self._cache
        now = {
            symptom
            for each in findings
            if each.releases & self._source.tree
            for symptom in symptoms_of(each.path, each.span.line, each.problem)
        }
        key = self._key(projects, findings)
        last = cache.load(key, _LastRun) if cache and not is_fixed else None
        if not now:
            arrivals = Arrivals({}, walk.head if walk.is_committed else UNCOMMITTED)
        else:
            arrivals = (last and self._continued(last, now)) or self._traced(projects, now)
        # An entry is about its file's newest release, which may not be the tree.
        paths = {
            str(path)
            for _, checker, own in projects
            for path in own
            if checker.selection.releases[path].last in self._source.tree
        }
        review = [each for each in review if each.path in paths]
        originals = Originals(self._steps if review else [], self._source)
        changers = {each: self._changers(originals, each) for each in review}
        if cache:
            if walk.is_committed and not is_fixed:
                cache.save(key, storing.dumps(_LastRun(walk.head, arrivals)))
            cache.trim()
        return Attribution(commits=walk.commits, head=walk.head, arrivals=arrivals, review=changers)

    @cached_property
    def _steps(self) -> list[Step]:
        return with_late_moves(self._walk.steps, self._source)

    def _continued(self, last: _LastRun, now: Collection[Symptom]) -> Arrivals | None:
        """If only one commit has changed a module since then, whatever is new is its doing."""
        walk, (known, clean_up_to) = self._walk, last.arrivals
        if last.head not in (walk.base, *walk.commits):
            return None
        changes = list(walk.changes_after(last.head))
        if not changes and known.keys() == set(now):
            return last.arrivals
        if len(changes) != 1:
            return None
        commits = {symptom: known.get(symptom, changes[0]) for symptom in now}
        return Arrivals(commits, clean_up_to if known else walk.parent(changes[0]))

    def _traced(self, projects: Sequence[Checked], now: Collection[Symptom]) -> Arrivals:
        chain = chain_of(self._walk, self._steps, self._source, self._cache, self._progress)
        states = symptoms_along(chain, projects, self._cache, self._progress)
        return arrivals_along(chain, self._steps, states, now)

    def _changers(self, originals: Originals, entry: ToReview) -> list[Commit]:
        index, since, later = self._source.index, self._source.since.last, self._walk.commits
        if is_commit(entry.base):
            later = self._walk.after(entry.base)
        elif entry.base:
            since = index.position(entry.base)
        found = originals.changers(entry.original, since, set(later))
        return [each for each in later if each in found]

    def _key(self, projects: Sequence[Checked], findings: Sequence[Finding]) -> str:
        """All that a finding depends on, except for what the working tree's modules hold."""
        source, tree = self._source, self._source.tree.last
        releases = [
            each.header.previous if place == tree else (each.header, each.checksum)
            for place, each in enumerate(source.index.stored)
        ]
        files = [
            (
                sorted(project.settings.ignore),
                sorted(project.settings.patch_helpers),
                [(str(each.path), each.is_test) for each in project.sources],
                [scan.key for scan in checker.scans.values()],
                [(str(each), checker.selection.admitted.get(each)) for each in paths],
            )
            for project, checker, paths in projects
        ]
        # What is mended of these may bring to light a finding that no new commit has caused.
        unchecked = [
            (each.path, each.span.line, each.problem.name)
            for each in findings
            if each.problem.code in (UNREADABLE_FILE, UNUSABLE_MARK)
        ]
        versions = list(map(str, source.versions))
        since = self._walk.base.hash, int(source.since)
        return key_for(["arrivals", since, releases, versions, files, unchecked, os.getcwd()])


def _branch_point(checkout: Checkout, release: str) -> Commit:
    """vLLM cuts a release on a branch, so its tag may be no ancestor of main."""
    name = f"v{release.partition('+')[0]}"
    tag = checkout.find(f"refs/tags/{name}")
    if tag is None:
        depth = "--unshallow " if checkout.is_shallow() else ""
        kind = "is a shallow clone, and " if depth else ""
        raise CheckoutError(
            f"The checkout {kind}lacks the tag {name}. Run `git fetch {depth}--tags` there, "
            "or give a revision as --since."
        )
    shared = checkout.merge_base(tag, checkout.commit("HEAD"))
    if shared is None:
        raise CheckoutError(f"The checkout's HEAD has no commit in common with {name}.")
    return shared
