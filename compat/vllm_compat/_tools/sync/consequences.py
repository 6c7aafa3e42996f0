"""The releases on which merged code no longer runs: the checker, before and after."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from ..._core.errors import CompatError
from ..check.ask.problems import ERROR
from ..check.report.findings import Finding
from ..check.report.selection import Selection
from ..check.run.checking import Checker
from ..index.fetch.choosing import chosen_releases
from ..index.model.releases import NO_RELEASES, Releases
from ..project.projects import FoundProject
from .results import Synced
from .sides import Sides


def selection_for(
    project: FoundProject, paths: Collection[Path], sides: Sides, given: str | None
) -> Selection:
    """Each file's own range, or the given one, and the new side."""
    declared = project.settings.vllm.text if project.settings.vllm else None
    releases = dict.fromkeys(paths, Releases.only(sides.position(sides.new)))
    for path in paths:
        with contextlib.suppress(CompatError):  # the project's range holds no indexed release
            text = given or project.own_ranges.get(path, declared)
            releases[path] |= chosen_releases(sides.index, text)
    return Selection(sides.index, sides.versions, releases)


def note_consequences(done: Synced, checker: Checker, contents: Mapping[Path, bytes]) -> None:
    """`checker` has yet to read the files, so this comes before they are written."""
    known: dict[tuple[str, str], Releases] = defaultdict(lambda: NO_RELEASES)
    for each in _errors(checker.run({}).findings):
        known[each.path, each.problem.name] |= each.releases
    for each in _errors(checker.run(contents).findings):
        old = known[each.path, each.problem.name]
        if releases := each.releases.without(old):
            done.broken.append(replace(each, releases=releases))
        if each.releases & old & done.on_new:
            done.left.append(replace(each, releases=done.on_new))
    done.broken.sort(key=lambda each: (each.path, each.span))
    done.checked |= checker.selection.checked


def _errors(findings: list[Finding]) -> Iterator[Finding]:
    """Also those in code that only may run."""
    return (e for e in findings if e.problem.severity == ERROR or e.problem.doubt is not None)
