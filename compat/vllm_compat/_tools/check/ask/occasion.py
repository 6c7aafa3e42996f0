"""What a fix has to go by."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from ...index.model.releases import Releases
from ..model.uses import Place, ScannedModule
from .changes import Changes
from .document import Document
from .problems import Problem
from .project import Project

Answer = TypeVar("Answer")


@dataclass(frozen=True, kw_only=True)
class Setting:
    """A file, and the releases on which what is written there has to work."""

    project: Project
    module: ScannedModule
    document: Document
    releases: Releases

    def answers(self, ask: Callable[[], Answer]) -> list[Answer]:
        """One for each way in which those releases differ, the oldest first."""
        return [answer for _, answer in self.project.reader.across(self.releases, ask)]

    def answers_in_order(self, ask: Callable[[], Answer]) -> list[Answer]:
        """As `answers`, but one that comes back after another is given again."""
        found = self.project.reader.across(self.releases, ask)
        by_start = {run.start: answer for releases, answer in found for run in releases.runs()}
        return [by_start[start] for start in sorted(by_start)]

    def always(self, ask: Callable[[], object]) -> bool:
        return all(answer for _, answer in self.project.reader.across(self.releases, ask))

    def where(self, ask: Callable[[], object]) -> Releases:
        found = self.project.reader.across(self.releases, ask)
        return Releases.union(releases for releases, answer in found if answer)

    def in_newest(self, ask: Callable[[], Answer]) -> Answer:
        return self.project.reader.at(self.releases.last, ask)


@dataclass(frozen=True, kw_only=True)
class Occasion(Setting):
    """One use that has a problem."""

    changes: Changes
    place: Place
    problem: Problem
    is_package: bool

    def is_silenced(self, *lines: int) -> bool:
        """Whether a comment silences any finding on one of these lines."""
        return any(each.line in lines for each in self.module.silencers)
