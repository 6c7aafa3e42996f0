"""Ask the rules' questions about a module, and hold each problem against where its code runs."""

from collections.abc import Iterator
from typing import NamedTuple

from ...index.model.releases import NO_RELEASES, Releases
from ..ask.problems import ERROR, Problem
from ..ask.project import Project
from ..ask.questions import Mend, Question
from ..ask.silent import SilentProblem
from ..model.doubts import Doubt, Reached
from ..model.knowledge.python import CATCH_ALL
from ..model.memo import once
from ..model.spans import Span
from ..model.terms import Not, Succeeds
from ..model.uses import Place, ScannedModule, Site, explained
from ..rules import RULES
from .outcomes import Outcomes


class Use(NamedTuple):
    place: Place
    mend: Mend | None
    problems: tuple[tuple[Problem, Releases], ...]
    """Each that it has on some release, in that release's own terms."""

    @property
    def broken(self) -> Releases:
        """All those on which it has this problem or another."""
        return Releases.union(releases for _, releases in self.problems)


class Found(NamedTuple):
    span: Span
    problem: Problem
    releases: Releases
    uses: tuple[Use, ...]


class Answers:
    def __init__(self, project: Project, module: ScannedModule, checked: Releases) -> None:
        self._project, self._checked = project, checked
        self._silencers = dict(module.silencers)
        self.outcomes = Outcomes()
        """Complete once `found` has been read to its end."""
        self._questions = [each for rule in RULES for each in rule.questions(project, module)]

    def found(self) -> Iterator[Found]:
        """The problems that some checked release has, with all the releases that have them."""
        for question in self._questions:
            problems = self._problems(question, self._checked)
            for problem, releases in problems.items():
                for place in question.places:
                    if not _is_caught(problem, place) and not self._is_silenced(problem, place):
                        use = Use(place, question.mend, tuple(problems.items()))
                        yield from self._where_it_runs(problem, use, releases)

    def _where_it_runs(self, problem: Problem, use: Use, releases: Releases) -> Iterator[Found]:
        place = use.place
        possible, certain, doubt = self._reached(place.site)
        if problem.needs_both_sides and (possible & self._checked).is_within(releases):
            return
        if not place.site.catches.isdisjoint(map(explained, _raised(problem))):
            certain, doubt = NO_RELEASES, Doubt.EXPLAINED
        elif not self._project.reach.caught_by_callers(place.site.unit).isdisjoint(
            _raised(problem)
        ):
            certain, doubt = NO_RELEASES, Doubt.CAUGHT
        span = problem.span or place.span
        if releases & certain:
            yield Found(span, problem, releases & certain, (use,))
        if doubtful := releases & possible.without(certain):
            yield Found(span, problem.doubted(doubt), doubtful, (use,))

    def _problems(self, question: Question, wanted: Releases) -> dict[Problem, Releases]:
        reader = self._project.reader

        def across(releases: Releases) -> list[tuple[Releases, list[Problem | None]]]:
            return list(reader.across(releases, lambda: list(question.ask())))

        answers = across(wanted)
        if not any(any(problems) for _, problems in answers):
            self.outcomes.note(question, answers, ())
            return {}
        answers += across(reader.index.everywhere.without(wanted))
        found: dict[Problem, Releases] = {}
        for releases, problems in answers:
            for problem in filter(None, problems):
                found[problem] = found.get(problem, NO_RELEASES) | releases
        if question.only_drift:
            told = (problems for _, problems in answers if None not in problems)
            names = [{each.name for each in problems if each} for problems in told]
            found = {
                problem: releases
                for problem, releases in found.items()
                if any(problem.name not in each for each in names)
            }
        self.outcomes.note(question, answers, found)
        return found

    def _reached(self, site: Site) -> Reached:
        """A handler of `TypeError` or `AttributeError` runs where its `try` is seen to fail."""
        guard, running = [], self._project.index.everywhere
        for condition in site.guard:
            match condition:
                case Not(Succeeds() as body) if failing := self._failing(body):
                    running &= failing
                case _:
                    guard.append(condition)
        reached = self._project.reach.of(Site(site.unit, tuple(guard), site.catches))
        return reached.both(Reached(running, running))

    @once
    def _failing(self, body: Succeeds) -> Releases:
        failing = NO_RELEASES
        for question in self._questions:
            for place in question.places:
                if body.first_line <= place.span.line <= body.last_line:
                    problems = self._problems(question, self._project.index.everywhere)
                    failing |= Releases.union(
                        releases for each, releases in problems.items() if _is_caught(each, place)
                    )
        return failing

    def _is_silenced(self, problem: Problem, place: Place) -> bool:
        for line in ((problem.span or place.span).line, place.span.line, place.statement_line):
            codes = self._silencers.get(line)
            if codes is not None and (not codes or problem.code.name in codes):
                return True
        return False


def _raised(problem: Problem) -> tuple[str, ...]:
    return () if isinstance(problem, SilentProblem) else problem.code.raises


def _is_caught(problem: Problem, place: Place) -> bool:
    if problem.severity != ERROR or not _raised(problem):
        return False
    return not place.site.catches.isdisjoint([*problem.code.raises, *CATCH_ALL])
