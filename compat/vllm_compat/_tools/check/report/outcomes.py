"""What came of the questions about one module, at each place."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from ...index.model.releases import NO_RELEASES, Releases
from ..ask.problems import Problem
from ..ask.questions import Question
from ..model.uses import Place

Answer = tuple[Releases, Sequence[Problem | None]]


class Dropped(NamedTuple):
    """A problem that was too uncertain to tell."""

    releases: Releases
    problem: Problem


class Outcomes:
    def __init__(self) -> None:
        self.broken: dict[Place, Releases] = {}
        """Where there is a problem, whether it is told, guarded, caught or silenced."""
        self.dropped: dict[Place, list[Dropped]] = {}

    def note(
        self, question: Question, answers: Iterable[Answer], kept: Collection[Problem]
    ) -> None:
        """`kept` are those of the answers' problems that count."""
        for releases, problems in answers:
            for problem in filter(None, problems):
                for place in question.places:
                    if problem in kept:
                        self.broken[place] = self.broken.get(place, NO_RELEASES) | releases
                    else:
                        self.dropped.setdefault(place, []).append(Dropped(releases, problem))
