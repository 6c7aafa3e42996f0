"""Which file's fixes bring a new error."""

import bisect
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from ...index.model.releases import NO_RELEASES, Releases
from ..ask.problems import ERROR
from ..report.answers import Answers
from .checking import Break, Checker


def new_breaks(before: Iterable[Break], after: Iterable[Break]) -> list[Break]:
    """By their cause, since lines move, and a fix may reword a message."""
    known: dict[tuple[str, str], Releases] = defaultdict(lambda: NO_RELEASES)
    for each in before:
        known[each.path, each.name] |= each.releases
    new = (
        each._replace(releases=each.releases.without(known[each.path, each.name])) for each in after
    )
    return [each for each in new if each.releases]


def culprit(checker: Checker, contents: Mapping[Path, bytes], new: Break) -> Path:
    """Found by trial: with the edits of the files before it, the error isn't there yet."""
    path = Path(new.path)
    suspects = sorted(contents, key=lambda each: (each != path, not checker.uses(path, each)))

    def is_there_with(count: int) -> bool:
        checker.read({each: contents[each] for each in suspects[: count + 1]})
        found = Answers(checker.project, checker.scans[path].module, new.releases).found()
        return any(
            each.problem.severity == ERROR
            and each.problem.name == new.name
            and each.releases & new.releases
            for each in found
        )

    first = bisect.bisect_left(range(len(suspects) - 1), True, key=is_there_with)
    checker.read(contents)
    return suspects[first]
