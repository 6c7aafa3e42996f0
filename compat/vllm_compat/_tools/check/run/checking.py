"""Check a backend's files against a set of releases."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, cast

from ...base.feedback import Progress, silently
from ...index.model.releases import Releases
from ...index.model.symbols import is_vllm
from ...index.query.trail import TRAIL, note, taken
from ...index.query.watched import WatchedIndex
from ...index.storage.index import Index
from ...project.files import SourceFile, UnreadableError, read_source
from ..ask.changes import Changes
from ..ask.problems import ERROR, Advice, Remedy
from ..ask.project import Project
from ..model.spans import Span
from ..report.advice import Adviser
from ..report.answers import Answers, Found
from ..report.coverage import Unfollowed, coverage_of
from ..report.findings import Finding, UnreadableFile, to_tell
from ..report.review import ToReview, heaviest_first, to_review
from ..report.scope import Scope
from ..report.selection import Selection
from ..scan.cache import Cache
from ..types.history import History
from ..types.tables import NO_EARLIER_RUN, Earlier
from ..types.watching import whole
from .results import KeptResults, Module, Result
from .scanning import Scan, allow_deep_nesting, scan_in_workers
from .trees import trees_in

_FILES_WORTH_A_BAR = 50
_FILES_PER_MEMO = 400  # their answers take about 50 MiB, and few are of use to later files


class Break(NamedTuple):
    """An error on a release that is checked or kept, whether or not it is reported."""

    path: str
    name: str
    message: str
    releases: Releases


@dataclass
class Outcome:
    findings: list[Finding] = field(default_factory=list)
    review: list[ToReview] = field(default_factory=list)
    num_followed: int = 0
    unfollowed: list[Unfollowed] = field(default_factory=list)
    breaks: list[Break] = field(default_factory=list)
    scope: Scope = field(default_factory=Scope)
    """Of a whole run of the command."""

    def add(self, other: Outcome) -> None:
        """And put each list in the order of the files."""
        self.findings = sorted(self.findings + other.findings, key=_order)
        self.review = sorted(self.review + other.review, key=heaviest_first)
        self.num_followed += other.num_followed
        self.unfollowed = sorted(self.unfollowed + other.unfollowed)


class Checker:
    """It can check again with some files changed, and then reads only those anew."""

    project: Project
    """That of the latest run."""

    def __init__(
        self,
        files: Sequence[SourceFile],
        selection: Selection,
        *,
        ignored: Collection[str] = (),
        patch_helpers: Collection[str] = (),
        cache: Cache | None = None,
        progress: Progress = silently,
        lists_breaks: bool = False,
        starts_workers: bool = False,
    ) -> None:
        self.selection, self._files, self._ignored = selection, sorted(files, key=_rank), ignored
        self._cache, self._lists_breaks, self._starts_workers = cache, lists_breaks, starts_workers
        self._patch_helpers = patch_helpers
        self._progress = progress if len(files) >= _FILES_WORTH_A_BAR else silently
        self._history = History(selection.index)
        self._changes = Changes(self._history)
        self.saved: dict[Path, bytes] = {}
        """What each file held when it was first read."""
        self.scans: dict[Path, Scan] = {}

    @property
    def reported(self) -> list[Path]:
        return [path for path in self.scans if self.selection.releases.get(path)]

    def read(self, contents: Mapping[Path, bytes]) -> Outcome:
        """Build `project`, and check nothing. The findings are the files that can't be read."""
        outcome = Outcome()
        self._read(contents, outcome)
        self._build(NO_EARLIER_RUN)
        if self._cache:
            self._cache.trim()
        return outcome

    def run(self, contents: Mapping[Path, bytes]) -> Outcome:
        """`contents` stand in for what these files hold."""
        outcome, kept = Outcome(), None
        self._read(contents, outcome)
        if self._cache and not contents and not self._lists_breaks:
            watched = self._watch_the_index() if trees_in(self.selection.index) else None
            settings = sorted(self._ignored), sorted(self._patch_helpers)
            kept = KeptResults(self._cache, self.selection, settings, self._modules(), watched)
        self._build(kept.earlier if kept else NO_EARLIER_RUN)
        common, reported = taken(0), self.reported
        for number, path in enumerate(self._progress(reported, len(reported), "Checking"), 1):
            result = self._result(path, kept, outcome.breaks)
            outcome.findings += result.findings
            outcome.review += result.review
            outcome.num_followed += result.num_followed
            outcome.unfollowed += result.unfollowed
            if number % _FILES_PER_MEMO == 0:
                self.project.forget()
        if kept:
            kept.save(self.project.backend.tables, common)
        if self._cache:
            self._cache.trim()
        self._progress = silently  # later runs are quicker
        return outcome

    def uses(self, path: Path, other: Path) -> bool:
        return self.scans[other].name in self.scans[path].module.mentions

    def _watch_the_index(self) -> WatchedIndex:
        """Noting reads takes time and memory, so only a run that keeps its results does it."""
        watched = WatchedIndex(self.selection.index)
        self._history = History(cast(Index, watched))
        self._changes = Changes(self._history)
        return watched

    def _read(self, contents: Mapping[Path, bytes], outcome: Outcome) -> None:
        allow_deep_nesting()
        progress, names = self._progress, set[str]()
        made = self._expected_scans() if self._starts_workers and not self.scans else {}
        if scan_in_workers(made.values(), progress):
            progress = silently
        for file in progress(self._files, len(self._files), "Reading"):
            try:
                scan = self._scan(file, contents, names)
                known = self.scans.get(file.path) or made.get(file.path)
                if known and (known.data, known.name) == (scan.data, scan.name):
                    scan = known
                if not scan.is_stored:
                    _ = scan.module
            except UnreadableError as error:
                self.scans.pop(file.path, None)
                if releases := self.selection.releases.get(file.path):
                    outcome.findings.append(_unreadable(file, error, releases))
                continue
            self.scans[file.path] = scan
            names.add(scan.name)

    def _expected_scans(self) -> dict[Path, Scan]:
        """As they will be, unless a file can't be parsed and so leaves its name to another."""
        scans, names = {}, set[str]()
        for file in self._files:
            with contextlib.suppress(UnreadableError):
                scans[file.path] = self._scan(file, {}, names)
                names.add(scans[file.path].name)
        return scans

    def _scan(self, file: SourceFile, contents: Mapping[Path, bytes], names: set[str]) -> Scan:
        path, name = file.path, f"_{file.module}" if is_vllm(file.module) else file.module
        while name in names:  # such as two conftest.py
            name += "_"
        if path not in self.saved:
            self.saved[path] = read_source(path)
        data = contents.get(path, self.saved[path])
        cache = None if path in contents else self._cache
        return Scan(data, name, is_package=path.name == "__init__.py", cache=cache)

    def _modules(self) -> list[Module]:
        selection, modules = self.selection, []
        for file in self._files:
            if (path := file.path) in self.scans:
                releases = int(selection.releases.get(path, 0)), int(selection.kept(path))
                role = ascii([file.is_test, releases, selection.admitted.get(path)])
                modules.append(Module(self.scans[path], role))
        return modules

    def _build(self, earlier: Earlier) -> None:
        TRAIL.clear()  # of what was asked of the last project outside a check
        selection, scans = self.selection, self.scans
        files = [each for each in self._files if each.path in scans]
        self.project = Project(
            self._history.api.index,
            {scans[each.path].name: scans[each.path] for each in files},
            selection.versions,
            selection.checked,
            self._history,
            admitted={scans[p].name: each for p, each in selection.admitted.items() if p in scans},
            tests={scans[each.path].name for each in files if each.is_test},
            earlier=earlier,
            vllm_source=selection.vllm_source,
            patch_helpers=self._patch_helpers,
        )

    def _result(self, path: Path, kept: KeptResults | None, breaks: list[Break]) -> Result:
        scan, start = self.scans[path], len(TRAIL)
        note(whole(scan.name))
        adviser = Adviser(
            project=self.project,
            changes=self._changes,
            module=self.project.backend.modules[scan.name],
            path=path,
            data=scan.data,
            checked=self.selection.releases[path],
            kept=self.selection.kept(path),
        )
        result = kept.result(adviser) if kept else None
        if result is None:
            result = self._check(adviser, breaks)
            if kept:
                kept.add(adviser, result, taken(start))
        del TRAIL[start:]
        return result

    def _check(self, adviser: Adviser, breaks: list[Break]) -> Result:
        project, module, path = self.project, adviser.module, str(adviser.path)
        releases, kept, since = adviser.checked, adviser.kept, self.selection.since
        answers = Answers(project, module, releases | since)
        found = list(answers.found())
        findings = [
            Finding(path, *_without_menders(each), adviser.advice(each))
            for each in to_tell(found, releases, since)
            if each.problem.code.name not in self._ignored
        ]
        if self._lists_breaks:
            if not kept.is_within(releases | since):
                found = list(Answers(project, module, releases | kept).found())
            breaks += _breaks(path, found, releases | kept)
        review = list(to_review(project, module, path, since.last, releases.last)) if since else []
        coverage = coverage_of(project, module, path, releases, answers.outcomes)
        return Result(findings, review, *coverage)


def _without_menders(found: Found) -> Found:
    """They have served once there is advice, and they can't be stored."""
    return found._replace(uses=tuple(each._replace(mend=None) for each in found.uses))


def _rank(file: SourceFile) -> tuple[bool, bool]:
    """Of two modules with one name, the package's is the one that others import."""
    return file.is_test, not file.is_reported


def _breaks(path: str, found: Iterable[Found], releases: Releases) -> list[Break]:
    return [
        Break(path, each.problem.name, each.problem.message(), each.releases & releases)
        for each in found
        if each.problem.severity == ERROR
    ]


def _unreadable(file: SourceFile, error: UnreadableError, releases: Releases) -> Finding:
    span = Span(error.line, 1, error.line, 1)
    problem = UnreadableFile(name=str(error), span=span)
    return Finding(str(file.path), span, problem, releases, (), Advice("", Remedy("")))


def _order(finding: Finding) -> tuple[str, int, str, str]:
    return finding.path, finding.span.line, finding.problem.code.name, finding.problem.message()
