"""From which commit on each finding has been there."""

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ....base.feedback import Progress, silently
from ....index.fetch.checkout import Commit
from ....index.model.releases import NO_RELEASES, Releases
from ....project.projects import FoundProject
from ...report.answers import Answers
from ...report.findings import to_tell
from ...scan.cache import Cache
from ..checking import Checker
from .chain import Chain
from .records import Arrivals, Symptom, symptoms_of
from .walk import Step

_FILES_WORTH_A_BAR = 10
_FILES_PER_MEMO = 100  # with many states, there are more answers for each file


class Checked(NamedTuple):
    """A project, as it was checked on the working tree."""

    project: FoundProject
    checker: Checker
    paths: list[Path]
    """The files whose range holds the tree."""


def symptoms_along(
    chain: Chain, projects: Iterable[Checked], cache: Cache | None, progress: Progress
) -> dict[Symptom, Releases]:
    """With the states that have each. No advice is worked out, which is most of a check's cost."""
    states: dict[Symptom, Releases] = defaultdict(lambda: NO_RELEASES)
    for project, first, paths in projects:
        selection = dataclasses.replace(
            first.selection,
            index=chain.index,
            versions=chain.versions,
            releases=dict.fromkeys(paths, chain.states),
            since=chain.since,
            declared={},
        )
        checker = Checker(
            project.sources,
            selection,
            patch_helpers=project.settings.patch_helpers,
            cache=cache,
            lists_breaks=True,  # so it keeps no results
        )
        checker.read({})
        reported = checker.reported
        shown = progress if len(reported) >= _FILES_WORTH_A_BAR else silently
        for number, path in enumerate(shown(reported, len(reported), "Tracing"), 1):
            module = checker.project.backend.modules[checker.scans[path].name]
            answers = Answers(checker.project, module, chain.states | chain.since).found()
            for found in to_tell(answers, chain.states, chain.since):
                if found.problem.code.name not in project.settings.ignore:
                    for symptom in symptoms_of(str(path), found.span.line, found.problem):
                        states[symptom] |= found.releases
            if number % _FILES_PER_MEMO == 0:
                checker.project.forget()
    return dict(states)


def arrivals_along(
    chain: Chain, steps: Sequence[Step], states: dict[Symptom, Releases], now: Collection[Symptom]
) -> Arrivals:
    """`now` has the working tree's findings, and isn't empty."""
    first, last = chain.states.first, chain.states.last

    def ending(stretch: Releases) -> Step | None:
        """The step after the newest of these states."""
        return steps[stretch.last - first] if stretch and stretch.last < last else None

    commits: dict[Symptom, Commit | None] = {}
    for symptom in now:
        step = ending(chain.states.without(states.get(symptom, NO_RELEASES)))
        commits[symptom] = step.cause if step else None
    # Where the steps don't show a finding at all, there is no telling which of them lack it.
    if any(last not in states.get(symptom, NO_RELEASES) for symptom in now):
        return Arrivals(commits, None)
    step = ending(chain.states.without(Releases.union(states.values())))
    return Arrivals(commits, step.parent if step else None)
