"""What a report knows of a checkout's commits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ....index.fetch.checkout import Commit
from ...ask.problems import Problem
from ...report.findings import Finding
from ...report.review import ToReview
from ...rules.stale_copies import UNUSABLE_MARK

UNCOMMITTED = Commit("", "Changes that aren't committed")


class Symptom(NamedTuple):
    """What stays the same of a finding from commit to commit."""

    path: str
    line: int
    code: str
    severity: str
    name: str


def symptoms_of(path: str, line: int, problem: Problem) -> list[Symptom]:
    """A finding that lists several names has one for each, since each may have its own commit."""
    if problem.code is UNUSABLE_MARK:  # no commit causes it, and it makes none unfit
        return []
    names = (problem.name, *problem.more_names)
    return [Symptom(path, line, problem.code.name, problem.severity, name) for name in names]


class Arrivals(NamedTuple):
    """What is known of the findings of one state of the checkout."""

    commits: dict[Symptom, Commit | None]
    """The one from which on each has been there. None if no one commit can be named."""
    clean_up_to: Commit | None
    """The newest commit that was seen to have no finding."""


@dataclass(frozen=True, kw_only=True)
class Attribution:
    commits: list[Commit]
    """All after `--since`, oldest first, and then `UNCOMMITTED` if there are such changes."""
    head: Commit
    arrivals: Arrivals
    review: Mapping[ToReview, list[Commit]] = field(default_factory=dict)

    def of_finding(self, finding: Finding) -> list[Commit]:
        symptoms = symptoms_of(finding.path, finding.span.line, finding.problem)
        causes = filter(None, map(self.arrivals.commits.get, symptoms))
        return sorted(set(causes), key=self.commits.index)
