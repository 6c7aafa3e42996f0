"""From the rules' answers on each release to what a user is told."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..index.releases import NO_RELEASES, Releases
from .infer.project import Project
from .knowledge.python import CATCH_ALL
from .problems import ERROR, Advice, Code, Problem, Question, Severity
from .rules import RULES
from .spans import Span
from .uses import Place, ScannedModule

UNREADABLE_FILE = Code(
    "unreadable-file",
    meaning="The file can't be read or parsed, or is past a limit. The other files are "
    "still checked",
    remedy="",
)
CODES: dict[str, Code] = {
    code.name: code
    for code in sorted([UNREADABLE_FILE, *(code for rule in RULES for code in rule.codes)])
}


class UnreadableFile(Problem):
    """Its `name` is the cause."""

    code = UNREADABLE_FILE

    def message(self) -> str:
        return f"This file wasn't checked: {self.name}."


@dataclass(frozen=True)
class Finding:
    path: str
    span: Span
    problem: Problem
    releases: Releases
    advice: Advice


class Found(NamedTuple):
    span: Span
    problem: Problem
    releases: Releases


class _Cause(NamedTuple):
    line: int
    code: str
    name: str


def problems_in(
    project: Project, module: ScannedModule, releases: Releases, since: Releases
) -> list[Found]:
    """Each cause once for each line, in the words of the newest release that has it."""
    causes: dict[tuple[_Cause, Severity], list[Found]] = defaultdict(list)
    for each in _reachable(project, module):
        cause = _Cause(each.span.line, each.problem.code.name, each.problem.name)
        causes[cause, each.problem.severity].append(each)
    broken_already = {
        cause for (cause, _), found in causes.items() if any(f.releases & since for f in found)
    }
    told = []
    for (cause, _), found in causes.items():
        affected = Releases.union(each.releases for each in found) & releases
        if affected and cause not in broken_already:
            newest = [each for each in found if affected.last in each.releases]
            span, problem, _ = min(newest, key=lambda each: each.span)
            told.append(Found(span, dataclasses.replace(problem, span=span), affected))
    return list(_listed(told))


def _reachable(project: Project, module: ScannedModule) -> Iterator[Found]:
    silencers = dict(module.silencers)
    for rule in RULES:
        for question in rule.questions(project, module):
            for problem, releases in _answers(project, question).items():
                for place in question.places:
                    span = problem.span or place.span
                    if _is_caught(problem, place) or _is_silenced(silencers, problem, place, span):
                        continue
                    if affected := releases & project.reach.of(place.site):
                        yield Found(span, problem, affected)


def _answers(project: Project, question: Question) -> dict[Problem, Releases]:
    def across(releases: Releases) -> list[tuple[Releases, list[Problem | None]]]:
        return list(project.reader.across(releases, lambda: list(question.ask())))

    answers = across(project.checked)
    found: dict[Problem, Releases] = {}
    for releases, problems in answers:
        for problem in filter(None, problems):
            found[problem] = found.get(problem, NO_RELEASES) | releases
    if not found or not question.only_drift:
        return found
    answers += across(project.index.everywhere.without(project.checked))
    names = [{p.name for p in problems if p} for _, problems in answers if None not in problems]
    return {
        problem: releases
        for problem, releases in found.items()
        if any(problem.name not in each for each in names)
    }


def _is_caught(problem: Problem, place: Place) -> bool:
    if problem.severity != ERROR or not problem.code.raises:
        return False
    return not place.site.catches.isdisjoint([*problem.code.raises, *CATCH_ALL])


def _is_silenced(
    silencers: dict[int, frozenset[str]], problem: Problem, place: Place, span: Span
) -> bool:
    for line in (span.line, place.span.line, place.statement_line):
        codes = silencers.get(line)
        if codes is not None and (not codes or problem.code.name in codes):
            return True
    return False


def _listed(found: Iterable[Found]) -> Iterator[Found]:
    """Problems that differ only in a name, such as several new parameters, as one."""
    groups: dict[object, list[Found]] = defaultdict(list)
    for each in found:
        if each.problem.is_listed:
            rest = dataclasses.replace(each.problem, name="", symbol=None, span=None)
            groups[each.span.line, each.releases, rest].append(each)
        else:
            yield each
    for first, *others in groups.values():
        more_names = tuple(each.problem.name for each in others)
        yield first._replace(problem=dataclasses.replace(first.problem, more_names=more_names))
