"""Check a backend's files against a set of releases."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.version import Version

from ..index.index import Index
from ..index.releases import NO_RELEASES, Releases
from ..index.symbols import is_vllm
from .cache import ScanCache
from .changes import Changes
from .coverage import Unfollowed, coverage_of
from .files import SourceFile, UnreadableError, read_source
from .findings import Finding, UnreadableFile, problems_in
from .infer.project import Project
from .problems import Advice, Remedy
from .review import ToReview, to_review
from .scan.module import scan
from .spans import Span
from .uses import ScannedModule

if TYPE_CHECKING:
    from ..index.fetch.files import Progress

_RECURSION_LIMIT = 8000  # enough for a file within the limit of nesting
_FILES_WORTH_A_BAR = 50


@dataclass(frozen=True)
class Selection:
    index: Index
    versions: list[Version]
    releases: Mapping[Path, Releases]
    """For each file that is reported."""
    since: Releases = NO_RELEASES
    """A release whose findings are left out."""


@dataclass
class Outcome:
    findings: list[Finding] = field(default_factory=list)
    review: list[ToReview] = field(default_factory=list)
    num_followed: int = 0
    unfollowed: list[Unfollowed] = field(default_factory=list)

    def add(self, other: Outcome) -> None:
        """And put each list in the order of the files."""
        self.findings = sorted(self.findings + other.findings, key=_order)
        self.review = sorted(self.review + other.review)
        self.num_followed += other.num_followed
        self.unfollowed = sorted(self.unfollowed + other.unfollowed)


def check(
    files: Sequence[SourceFile],
    selection: Selection,
    *,
    ignored: Collection[str] = (),
    cache: ScanCache | None = None,
    progress: Progress | None = None,
) -> Outcome:
    def shown(items: Collection[SourceFile], label: str) -> Iterable[SourceFile]:
        if progress is None or len(files) < _FILES_WORTH_A_BAR:
            return items
        return progress(items, len(items), label)

    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    modules: dict[str, ScannedModule] = {}
    reported: dict[SourceFile, ScannedModule] = {}
    outcome = Outcome()
    for file in shown(files, "Reading"):
        name = f"_{file.module}" if is_vllm(file.module) else file.module
        while name in modules:  # such as two conftest.py
            name += "_"
        try:
            modules[name] = _scanned(file, name, cache)
        except UnreadableError as error:
            if selection.releases.get(file.path):
                outcome.findings.append(_unreadable(file, error, selection.releases[file.path]))
            continue
        if selection.releases.get(file.path):
            reported[file] = modules[name]
    if cache is not None:
        cache.trim()

    since = selection.since
    checked = Releases.union(selection.releases.values()) | since
    project = Project(selection.index, modules, selection.versions, checked)
    changes = Changes(project.history)
    for file in shown(reported, "Checking"):
        module, path, releases = reported[file], str(file.path), selection.releases[file.path]
        for span, problem, affected in problems_in(project, module, releases, since):
            if problem.code.name not in ignored:
                advice = problem.advice(changes, affected)
                outcome.findings.append(Finding(path, span, problem, affected, advice))
        if since:
            outcome.review += to_review(project, module, path, since.last, releases.last)
        num_followed, unfollowed = coverage_of(project, module, path)
        outcome.num_followed += num_followed
        outcome.unfollowed += unfollowed
    return outcome


def _scanned(file: SourceFile, name: str, cache: ScanCache | None) -> ScannedModule:
    data, is_package = read_source(file.path), file.path.name == "__init__.py"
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
    return Finding(str(file.path), span, problem, releases, Advice("", Remedy("")))


def _order(finding: Finding) -> tuple[str, int, str, str]:
    return finding.path, finding.span.line, finding.problem.code.name, finding.problem.message()
