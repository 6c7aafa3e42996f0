"""What a rule is: the questions that it asks of every release."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ..model.uses import Place, ScannedModule
from .occasion import Occasion
from .problems import Code, Problem, Remedy
from .project import Project

Mend = Callable[[Occasion], Remedy | None]
"""The remedy for one use, if one is sure to work. It is asked only where there is a finding."""


class Question(NamedTuple):
    """Something to ask of every release, about the code at some places."""

    places: Sequence[Place]
    ask: Callable[[], Iterable[Problem | None]]
    """None stands for a release on which there is no telling."""
    only_drift: bool = False
    """Drop a problem that no release is free of: then it is likelier our misreading than theirs."""
    mend: Mend | None = None


class Rule(NamedTuple):
    codes: Sequence[Code]
    questions: Callable[[Project, ScannedModule], Iterable[Question]]
