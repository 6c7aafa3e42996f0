"""Check a backend's files against a set of releases."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ...index.model.releases import Releases
from ...index.model.symbols import is_vllm
from ...project.files import SourceFile, UnreadableError, read_source
from ..ask.changes import Changes
from ..ask.problems import ERROR, Advice, Remedy
from ..ask.project import Project
from ..model.spans import Span
from ..model.uses import ScannedModule
from ..report.advice import Adviser
from ..report.answers import Answers, Found
from ..report.coverage import Unfollowed, coverage_of
from ..report.findings import Finding, UnreadableFile, to_tell
from ..report.review import ToReview, to_review
from ..report.scope import Scope
from ..report.selection import Selection
from ..scan.cache import ScanCache
from ..scan.module import scan
from ..types.history import History

if TYPE_CHECKING:
    from ...base.feedback import Progress

Item = TypeVar("Item")

_RECURSION_LIMIT = 8000  # enough for a file within the limit of nesting
_FILES_WORTH_A_BAR = 50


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
        self.review = sorted(self.review + other.review)
        self.num_followed += other.num_followed
        self.unfollowed = sorted(self.unfollowed + other.unfollowed)


class _Scan(NamedTuple):
    data: bytes
    module: ScannedModule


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
        cache: ScanCache | None = None,
        progress: Progress | None = None,
        lists_breaks: bool = False,
    ) -> None:
        self.selection, self._files, self._ignored = selection, files, ignored
        self._cache, self._progress, self._lists_breaks = cache, progress, lists_breaks
        self._history = History(selection.index)
        self._changes = Changes(self._history)
        self.saved: dict[Path, bytes] = {}
        """What each file held when it was first read."""
        self.scans: dict[Path, _Scan] = {}

    @property
    def reported(self) -> list[Path]:
        return [path for path in self.scans if self.selection.releases.get(path)]

    def read(self, contents: Mapping[Path, bytes]) -> Outcome:
        """Build `project`, and check nothing. The findings are the files that can't be read."""
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
        selection, outcome = self.selection, Outcome()
        modules = self._modules(contents, outcome)
        checked = Releases.union(selection.releases.values()) | selection.since
        admitted = {
            self.scans[path].module.name: each
            for path, each in selection.admitted.items()
            if path in self.scans
        }
        scanned = (each for each in self._files if each.path in self.scans)
        tests = {self.scans[each.path].module.name for each in scanned if each.is_test}
        self.project = Project(
            selection.index, modules, selection.versions, checked, self._history, admitted, tests
        )
        return outcome

    def run(self, contents: Mapping[Path, bytes]) -> Outcome:
        """`contents` stand in for what these files hold."""
        outcome = self.read(contents)
        for path in self._shown(self.reported, "Checking"):
            self._check(path, outcome)
        self._progress = None  # later runs are quicker
        return outcome

    def uses(self, path: Path, other: Path) -> bool:
        return self.scans[other].module.name in self.scans[path].module.mentions

    def _shown(self, items: Collection[Item], label: str) -> Iterable[Item]:
        if self._progress is None or len(self._files) < _FILES_WORTH_A_BAR:
            return items
        return self._progress(items, len(items), label)

    def _modules(
        self, contents: Mapping[Path, bytes], outcome: Outcome
    ) -> dict[str, ScannedModule]:
        modules: dict[str, ScannedModule] = {}
        # Of two modules with one name, the package's is the one that others import.
        for file in self._shown(sorted(self._files, key=_rank), "Reading"):
            path, name = file.path, f"_{file.module}" if is_vllm(file.module) else file.module
            while name in modules:  # such as two conftest.py
                name += "_"
            try:
                if path not in self.saved:
                    self.saved[path] = read_source(path)
                data = contents.get(path, self.saved[path])
                if path not in self.scans or self.scans[path].data != data:
                    cache = None if path in contents else self._cache
                    self.scans[path] = _Scan(data, _scanned(data, path, name, cache))
            except UnreadableError as error:
                if releases := self.selection.releases.get(path):
                    outcome.findings.append(_unreadable(file, error, releases))
                continue
            modules[name] = self.scans[path].module
        if self._cache is not None and not contents:
            self._cache.trim()
        return modules

    def _check(self, path: Path, outcome: Outcome) -> None:
        project, (data, module), since = self.project, self.scans[path], self.selection.since
        releases, kept = self.selection.releases[path], self.selection.kept(path)
        found = list(Answers(project, module, releases | since).found())
        adviser = Adviser(
            project=project,
            changes=self._changes,
            module=module,
            path=path,
            data=data,
            checked=releases,
            kept=kept,
        )
        for each in to_tell(found, releases, since):
            if each.problem.code.name not in self._ignored:
                outcome.findings.append(Finding(str(path), *each, adviser.advice(each)))
        if self._lists_breaks:
            if not kept.is_within(releases | since):
                found = list(Answers(project, module, releases | kept).found())
            outcome.breaks += _breaks(str(path), found, releases | kept)
        if since:
            outcome.review += to_review(project, module, str(path), since.last, releases.last)
        num_followed, unfollowed = coverage_of(project, module, str(path))
        outcome.num_followed += num_followed
        outcome.unfollowed += unfollowed


def _rank(file: SourceFile) -> tuple[bool, bool]:
    return file.is_test, not file.is_reported


def _breaks(path: str, found: Iterable[Found], releases: Releases) -> list[Break]:
    return [
        Break(path, each.problem.name, each.problem.message(), each.releases & releases)
        for each in found
        if each.problem.severity == ERROR
    ]


def _scanned(data: bytes, path: Path, name: str, cache: ScanCache | None) -> ScannedModule:
    is_package = path.name == "__init__.py"
    if cache is None:
        return scan(data, name, is_package=is_package)
    key = cache.key(data, name, is_package=is_package)
    module = cache.load(key)
    if module is None:
        module = scan(data, name, is_package=is_package)
        cache.save(key, module)
    return module


def _unreadable(file: SourceFile, error: UnreadableError, releases: Releases) -> Finding:
    span = Span(error.line, 1, error.line, 1)
    problem = UnreadableFile(name=str(error), span=span)
    return Finding(str(file.path), span, problem, releases, (), Advice("", Remedy("")))


def _order(finding: Finding) -> tuple[str, int, str, str]:
    return finding.path, finding.span.line, finding.problem.code.name, finding.problem.message()
