"""One subject's renames, over all the releases."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..lineage import Lineage
from .renames import Judge
from .subjects import Step, Subject, Subjects, method_names


class Followed(NamedTuple):
    name: str
    """Its last spelling."""
    lost_in: Step | None
    """None if it is still there."""


class Respellings:
    def __init__(self, subject: Subject, judge: Judge) -> None:
        self.subject, self.judge = subject, judge
        self.steps = list(subject.steps())
        self.renames = {step.position: judge.renames(subject, step) for step in self.steps}

    def link_from(self, name: str, position: int) -> Step | None:
        """The step that renamed it, if it has been there ever since, or leaves at `position`."""
        for step in reversed(self.steps):
            if step.position > position:
                continue
            if name in self.renames[step.position]:
                return step
            if name not in step.before:
                break
        return None

    def followed(self, name: str, start: int, position: int) -> Followed:
        """What has become, by `position`, of a name that the release at `start` has."""
        for step in self.steps:
            if start < step.position <= position and name not in step.after:
                if link := self.link_from(name, step.position):
                    return self.followed(self.renames[link.position][name], link.position, position)
                return Followed(name, step)
        return Followed(name, None)


def respellings_of(
    subjects: Subjects, judge: Judge, lineages: Iterable[Lineage]
) -> Iterator[Respellings]:
    """Of each definition's members, of its own parameters, and of its methods'."""
    for lineage in lineages:
        members = Respellings(subjects.members_of(lineage), judge)
        yield members
        for names in [(), *spellings_of_methods(members)]:
            yield Respellings(subjects.signature_of(lineage, names), judge)


def spellings_of_methods(members: Respellings) -> list[tuple[str, ...]]:
    """Each method's names, the latest first."""
    spellings: dict[str, tuple[str, ...]] = {
        name: (name,) for name in method_names(members.subject)
    }
    for renames in members.renames.values():
        for old, new in renames.items():
            if old in spellings:
                spellings[new] = tuple(dict.fromkeys([new, *spellings.pop(old)]))
    return sorted(spellings.values())
