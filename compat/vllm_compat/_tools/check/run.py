"""Check a backend's files against a set of releases."""

import functools
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from packaging.version import Version

from ..index.fetch.files import Progress, silently
from ..index.index import Index
from ..index.names import is_vllm
from .advice import Adviser
from .files import SourceFile, UnreadableError, read_module
from .findings import ERROR, RAISES, Finding, Problem
from .project import Project
from .rules import RULES
from .rules.common import Question
from .uses import Place, ScannedModule

_RECURSION_LIMIT = 8000  # enough for a file within the limit of nesting
_FILES_WORTH_A_BAR = 50


@dataclass(frozen=True)
class Selection:
    index: Index
    versions: list[Version]
    releases: int
    since: int = 0
    """A release whose findings are left out."""


def check(
    files: list[SourceFile], selection: Selection, ignored: Collection[str], progress: Progress
) -> list[Finding]:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    progress = progress if len(files) >= _FILES_WORTH_A_BAR else silently
    modules: dict[str, ScannedModule] = {}
    reported, findings = [], []
    for file in progress(files, len(files), "Reading"):
        name = f"_{file.module}" if is_vllm(file.module) else file.module
        while name in modules:  # such as two conftest.py
            name += "_"
        try:
            modules[name] = read_module(file, name)
            reported += [modules[name]] * file.is_reported
        except UnreadableError as error:
            message = f"This file wasn't checked: {error}."
            unreadable = Finding(
                str(file.path), error.line, "unreadable-file", ERROR, message, selection.releases
            )
            findings += [unreadable] * file.is_reported

    project = Project(
        selection.index, modules, selection.versions, selection.releases | selection.since
    )
    adviser = functools.cache(Adviser(project).advise)
    for module in progress(reported, len(reported), "Checking"):
        for line, problem, releases in _merged(_problems(project, module, selection)):
            if problem.code not in ignored:
                advice = adviser(problem._replace(line=None), releases)
                findings.append(
                    Finding(
                        module.path,
                        line,
                        problem.code,
                        problem.severity,
                        problem.message,
                        releases,
                        *advice,
                    )
                )
    return sorted(findings, key=lambda each: (each.path, each.line, each.code, each.message))


def _problems(
    project: Project, module: ScannedModule, selection: Selection
) -> Iterator[tuple[int, Problem, int]]:
    """Each cause once for each line, in the words of the newest release that has it."""
    causes: dict[tuple[int, str, str, str], dict[Problem, int]] = defaultdict(dict)
    for question in (question for rule in RULES for question in rule(project, module)):
        for problem, releases in _answers(project, question):
            for place in question.places:
                line = problem.line or place.line
                if _is_silenced(module, problem, place, line):
                    continue
                if affected := releases & project.reach_of(place.site):
                    variants = causes[line, problem.code, problem.cause, problem.severity]
                    variants[problem] = variants.get(problem, 0) | affected
    on_baseline = {
        key[:3]
        for key, variants in causes.items()
        if any(m & selection.since for m in variants.values())
    }
    for key, variants in causes.items():
        releases = functools.reduce(int.__or__, variants.values()) & selection.releases
        if releases and key[:3] not in on_baseline:
            yield key[0], max(variants, key=lambda each: variants[each] & releases), releases


def _merged(found: Iterator[tuple[int, Problem, int]]) -> Iterator[tuple[int, Problem, int]]:
    """Problems that differ only in a name, such as several new parameters, as one."""
    groups: dict[tuple[int, int, str, str, str], list[Problem]] = defaultdict(list)
    for line, problem, releases in found:
        before, _, after = problem.message.rpartition(f" {problem.cause}")
        groups[line, releases, problem.code, before, after].append(problem)
    for (line, releases, code, before, after), problems in groups.items():
        if len(problems) > 1 and before and not code.startswith("missing"):
            names = ", ".join(problem.cause for problem in problems)
            problems = [problems[0]._replace(message=f"{before} {names}{after}")]
        yield from ((line, problem, releases) for problem in problems)


def _answers(project: Project, question: Question) -> list[tuple[Problem, int]]:
    def ask() -> list[Problem | None]:
        return list(question.ask())

    answers = project.across(project.checked, ask)
    found = [(problem, mask) for mask, problems in answers for problem in problems if problem]
    if found and question.only_drift:
        everywhere = [
            each for _, each in project.across(project.index.everywhere, ask) if None not in each
        ]
        causes = [{problem.cause for problem in each if problem} for each in everywhere]
        found = [pair for pair in found if any(pair[0].cause not in each for each in causes)]
    return found


def _is_silenced(module: ScannedModule, problem: Problem, place: Place, line: int) -> bool:
    raised = RAISES.get(problem.code, ()) if problem.severity == ERROR else ()
    if raised and not place.site.catches.isdisjoint((*raised, "Exception", "BaseException")):
        return True
    comments = (module.ignored.get(each) for each in (line, place.line, place.site.first_line))
    return any(codes is not None and (not codes or problem.code in codes) for codes in comments)
