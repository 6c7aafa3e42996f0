"""Uses of what has kept its name, and means something else on some of the checked releases."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ...index.model.releases import Releases
from ..ask.changes import Changes
from ..ask.problems import WARNING, Advice, Code, Problem, Question, Remedy, Rule, Severity
from ..ask.project import Project
from ..ask.sensitive import places_of
from ..model.knowledge.meanings import MEANINGS, Meaning
from ..model.uses import ScannedModule

CHANGED_MEANING = Code(
    "changed-meaning",
    meaning="Something that you use has kept its name and changed its meaning, between the "
    "checked releases",
    remedy="",
)


@dataclass(frozen=True, kw_only=True)
class ChangedMeaning(Problem):
    code = CHANGED_MEANING
    needs_both_sides = True
    severity: Severity = WARNING
    meaning: Meaning

    def message(self) -> str:
        return f"From vLLM {self.meaning.since}, {self.meaning.change}."

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        return Advice("", Remedy(self.meaning.remedy))


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for meaning in MEANINGS:
        places = [place for use in meaning.uses for place in places_of(project, module, use)]
        if places and not any(map(project.backend.has_name, meaning.unless)):
            yield Question(places, partial(_changed, project, meaning))


def _changed(project: Project, meaning: Meaning) -> Iterator[Problem]:
    if project.versions.matches(f">={meaning.since}"):
        yield ChangedMeaning(name=meaning.name, meaning=meaning)


RULE = Rule([CHANGED_MEANING], questions)
