"""The findings that a project has accepted for now, each on the releases where it was found.

An entry has no line, so it outlives edits elsewhere in its file.
"""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...index.model.releases import Releases
from ...index.model.symbols import Symbol, is_vllm
from ...index.storage.index import Index
from ..ask.problems import ERROR, WARNING, Problem
from ..ask.silent import SilentProblem
from ..rules.bypassed_handlers import BYPASSED_HANDLER
from ..rules.bypassed_overrides import BYPASSED_OVERRIDE
from ..rules.changed_meanings import CHANGED_MEANING
from ..rules.look_alikes import INCOMPLETE_STAND_IN
from ..rules.shifted_arguments import SHIFTED_ARGUMENT
from ..rules.unset_attributes import UNSET_ATTRIBUTE
from . import baseline_file
from .baseline_file import Accepted, Entry
from .findings import UNREADABLE_FILE, Finding
from .selection import Selection

# What these find on one release depends on which others are checked.
_COMPARING = {
    code.name
    for code in (
        BYPASSED_HANDLER,
        BYPASSED_OVERRIDE,
        CHANGED_MEANING,
        INCOMPLETE_STAND_IN,
        SHIFTED_ARGUMENT,
        UNSET_ATTRIBUTE,
    )
}


class Sifted(NamedTuple):
    """A finding may be in both, with some of its releases in each."""

    new: list[Finding]
    accepted: list[Finding]


class _Occurrence(NamedTuple):
    entry: Entry
    position: int
    is_silent: bool

    @property
    def in_format_1(self) -> tuple[Entry, ...]:
        """When that format was written, most silent changes were warnings."""
        severities = (ERROR, WARNING) if self.is_silent else (self.entry.severity,)
        return tuple(self.entry._replace(severity=each, subject=None) for each in severities)


class Baseline:
    def __init__(self, path: Path, index: Index, *, may_be_absent: bool = False) -> None:
        self._path, self._index = path, index
        self._names = [_name_of(index, position) for position in index.everywhere]
        self._accepted = Accepted()
        if path.exists() or not may_be_absent:
            self._accepted = baseline_file.read(path, self._names)

    @property
    def has_vague_entries(self) -> bool:
        return any(entry.subject is None for entry, _ in self._accepted)

    def new_among(self, findings: Sequence[Finding]) -> list[Finding]:
        return self.sift(findings).new

    def sift(self, findings: Sequence[Finding]) -> Sifted:
        """Where a file has more of one cause than before, there is no telling which is new."""
        occurrences = list(map(self._occurrences, findings))
        grown = self._grown(Counter(each for own in occurrences for each in own))
        sifted = Sifted([], [])
        for finding, own in zip(findings, occurrences, strict=True):
            accepted = _releases_of(own).without(_releases_of(own & grown))
            if accepted:
                sifted.accepted.append(replace(finding, releases=accepted))
            if new := finding.releases.without(accepted):
                sifted.new.append(replace(finding, releases=new))
        return sifted

    def write(self, findings: Sequence[Finding], selection: Selection) -> None:
        """What it holds about the files and releases that weren't checked stays."""
        unread = {Path(each.path) for each in findings if each.problem.code is UNREADABLE_FILE}
        checked = {self._relative(path): path for path in selection.releases if path not in unread}
        paths = {entry.path for entry, _ in self._accepted}
        existing = {path for path in paths if (self._path.parent / path).exists()}
        kept = Accepted()
        for (entry, release), count in self._accepted.items():
            path = checked.get(entry.path)
            is_stale = path is not None and self._is_stale(entry, release, path, selection)
            if entry.path in existing and not is_stale and entry.code != UNREADABLE_FILE.name:
                kept[entry, release] = count
        occurrences = (each for finding in findings for each in self._occurrences(finding))
        found = Accepted((each.entry, self._names[each.position]) for each in occurrences)
        baseline_file.write(self._path, kept | found, self._names)
        self._accepted = kept | found

    def _is_stale(self, entry: Entry, release: str, path: Path, selection: Selection) -> bool:
        """Whether this run has found all that there is of the entry's kind, on that release."""
        if selection.since or release not in self._names:
            return False
        position, checked = self._names.index(release), selection.releases[path]
        whole = selection.declared.get(path) or Releases.of(self._index.versions().values())
        if position not in checked:
            # Format 1 gave it that release only for want of knowing the right ones.
            return entry.subject is None and position not in whole
        return entry.code not in _COMPARING or whole.is_within(checked)

    def _grown(self, counts: Counter[_Occurrence]) -> set[_Occurrence]:
        beyond = Counter[_Occurrence]()
        for each, count in counts.items():
            beyond[each] = count - self._accepted[each.entry, self._names[each.position]]
        vague = Counter[tuple[tuple[Entry, ...], int]]()
        for each, count in (+beyond).items():
            vague[each.in_format_1, each.position] += count
        return {
            each
            for each in +beyond
            if vague[each.in_format_1, each.position]
            > sum(self._accepted[entry, self._names[each.position]] for entry in each.in_format_1)
        }

    def _occurrences(self, finding: Finding) -> set[_Occurrence]:
        """An unreadable file has no uses, so nothing of it can be accepted."""
        path, told = self._relative(Path(finding.path)), finding.problem
        found = set()
        for problem, releases in _problems_behind(finding):
            entry = Entry(path, told.code.name, told.severity, problem.name, _subject(problem))
            is_silent = isinstance(problem, SilentProblem)
            found |= {_Occurrence(entry, each, is_silent) for each in releases & finding.releases}
        return found

    def _relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._path.parent)).as_posix()


def _problems_behind(finding: Finding) -> Iterator[tuple[Problem, Releases]]:
    """A finding is in the words of its newest release, which depends on what is checked."""
    told = finding.problem
    for use in finding.uses:
        for problem, releases in use.problems:
            if problem.code is told.code and problem.name in (told.name, *told.more_names):
                yield problem, releases


def _subject(problem: Problem) -> str:
    """The first address that it has. The backend's own module may be named in several ways."""
    symbol = next((each for each in vars(problem).values() if isinstance(each, Symbol)), None)
    if symbol is None:
        return ""
    return str(symbol) if is_vllm(symbol.module) else symbol.name


def _releases_of(occurrences: Iterable[_Occurrence]) -> Releases:
    return Releases.of(each.position for each in occurrences)


def _name_of(index: Index, position: int) -> str:
    """A source tree is known by the release that it is closest to, never by `--since`'s commit."""
    own = closest = index.stored[position].header
    while closest.digest is not None and closest.previous in index.releases:
        closest = index.stored[index.releases.index(closest.previous)].header
    return own.release if own.digest is None else f"{own.release}@{closest.release}"
