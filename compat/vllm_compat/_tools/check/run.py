"""Check a backend's files against a set of releases."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from packaging.version import Version

from ..index.index import Index
from ..index.releases import NO_RELEASES, Releases
from ..index.symbols import is_vllm
from .cache import ScanCache
from .changes import Changes
from .files import SourceFile, UnreadableError, read_source
from .findings import Finding, UnreadableFile, problems_in
from .infer.project import Project
from .problems import Advice, Remedy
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
    releases: Releases
    since: Releases = NO_RELEASES
    """A release whose findings are left out."""


def check(
    files: Sequence[SourceFile],
    selection: Selection,
    *,
    ignored: Collection[str] = (),
    cache: ScanCache | None = None,
    progress: Progress | None = None,
) -> list[Finding]:
    def shown(items: Collection[SourceFile], label: str) -> Iterable[SourceFile]:
        if progress is None or len(files) < _FILES_WORTH_A_BAR:
            return items
        return progress(items, len(items), label)

    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    modules: dict[str, ScannedModule] = {}
    reported: dict[SourceFile, ScannedModule] = {}
    findings = []
    for file in shown(files, "Reading"):
        name = f"_{file.module}" if is_vllm(file.module) else file.module
        while name in modules:  # such as two conftest.py
            name += "_"
        try:
            modules[name] = _scanned(file, name, cache)
        except UnreadableError as error:
            if file.is_reported:
                findings.append(_unreadable(file, error, selection.releases))
            continue
        if file.is_reported:
            reported[file] = modules[name]
    if cache is not None:
        cache.trim()

    releases, since = selection.releases, selection.since
    project = Project(selection.index, modules, selection.versions, releases | since)
    changes = Changes(project.history)
    for file in shown(reported, "Checking"):
        for span, problem, affected in problems_in(project, reported[file], releases, since):
            if problem.code.name not in ignored:
                advice = problem.advice(changes, affected)
                findings.append(Finding(str(file.path), span, problem, affected, advice))
    return sorted(findings, key=_order)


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
