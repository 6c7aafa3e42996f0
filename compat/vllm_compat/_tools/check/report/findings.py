"""From the rules' answers on each release to what a user is told."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...index.model.releases import Releases
from ..ask.problems import ERROR, Advice, Code, Problem, Severity
from ..model.spans import Span
from ..rules import RULES
from .answers import Found, Use

UNREADABLE_FILE = Code(
    "unreadable-file",
    meaning="The file can't be read or parsed, or is past a limit. The other files are "
    "still checked",
    remedy="",
)
CODES: dict[str, Code] = {
    code.name: code
    for code in sorted([UNREADABLE_FILE, *(code for rule in RULES for code in rule.codes)])
}


class UnreadableFile(Problem):
    """Its `name` is the cause."""

    code = UNREADABLE_FILE

    def message(self) -> str:
        return f"This file wasn't checked: {self.name}."


@dataclass(frozen=True)
class Finding:
    path: str
    span: Span
    problem: Problem
    releases: Releases
    uses: tuple[Use, ...]
    advice: Advice

    @property
    def fixable(self) -> Literal["safe", "unsafe"] | None:
        """Whether `--fix` mends all of it, and whether that takes `--unsafe-fixes`."""
        remedy = self.advice.remedy
        if not remedy.edits or not remedy.is_whole:
            return None
        return "unsafe" if remedy.caution else "safe"


class _Cause(NamedTuple):
    line: int
    code: str
    name: str


def to_tell(answers: Iterable[Found], releases: Releases, since: Releases) -> list[Found]:
    """Each cause once for each line, in the words of the newest release that has it."""
    causes: dict[_Cause, dict[Severity, list[Found]]] = defaultdict(lambda: defaultdict(list))
    for each in answers:
        cause = _Cause(each.span.line, each.problem.code.name, each.problem.name)
        causes[cause][each.problem.severity].append(each)
    told = []
    for by_severity in causes.values():
        old = [f.problem for found in by_severity.values() for f in found if f.releases & since]
        for severity, every in by_severity.items():
            # What only might have been broken then is no excuse for an error now.
            excuses = [each for each in old if severity != ERROR or each.doubt is None]
            found = [each for each in every if not any(map(each.problem.is_excused_by, excuses))]
            affected = Releases.union(each.releases for each in found)
            if checked := affected & releases:
                newest = [each for each in found if checked.last in each.releases]
                span, problem, _, _ = min(newest, key=lambda each: each.span)
                problem = dataclasses.replace(problem, span=span)
                told.append(Found(span, problem, affected, _uses([*newest, *found])))
    # Listed by all the releases that they affect, so that `--vllm` changes no release's count.
    return [each._replace(releases=each.releases & releases) for each in _listed(told)]


def _listed(found: Iterable[Found]) -> Iterator[Found]:
    """Problems that differ only in a name, such as several new parameters, as one."""
    groups: dict[object, list[Found]] = defaultdict(list)
    for each in found:
        if each.problem.is_listed:
            rest = dataclasses.replace(each.problem, name="", symbol=None, span=None)
            groups[each.span.line, each.releases, rest].append(each)
        else:
            yield each
    for first, *others in groups.values():
        more_names = tuple(each.problem.name for each in others)
        problem = dataclasses.replace(first.problem, more_names=more_names)
        yield first._replace(problem=problem, uses=_uses([first, *others]))


def _uses(found: Iterable[Found]) -> tuple[Use, ...]:
    return tuple(dict.fromkeys(use for each in found for use in each.uses))
