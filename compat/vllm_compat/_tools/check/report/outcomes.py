"""What came of the questions about one module, at each place."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from ...index.model.releases import NO_RELEASES, Releases
from ..ask.problems import Problem
from ..ask.questions import Question
from ..model.uses import Place

Answer = tuple[Releases, Sequence[Problem | None]]


class Undecided(NamedTuple):
    releases: Releases
    dropped: Problem | None
    """The problem that was too uncertain to tell. None if a rule couldn't answer at all."""


class Outcomes:
    def __init__(self) -> None:
        self.broken: dict[Place, Releases] = {}
        """Where there is a problem, whether it is told, guarded, caught or silenced."""
        self.undecided: dict[Place, list[Undecided]] = {}

    def note(
        self, question: Question, answers: Iterable[Answer], kept: Collection[Problem]
    ) -> None:
        """`kept` are those of the answers' problems that count."""
        for releases, problems in answers:
            for problem in problems:
                for place in question.places:
                    if problem is not None and problem in kept:
                        self.broken[place] = self.broken.get(place, NO_RELEASES) | releases
                    else:
                        self.undecided.setdefault(place, []).append(Undecided(releases, problem))
