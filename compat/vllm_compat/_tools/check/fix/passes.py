"""Make the fixes in memory, check the result, and go on until there is no more to mend."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...index.releases import NO_RELEASES, Releases
from ..findings import Finding
from ..problems import ERROR
from ..run import Break, Checker, Outcome
from ..spans import Edit
from .document import Document
from .finishing import finished

_MOST_PASSES = 12

Pruner = Callable[[Path], Iterable[tuple[Edit, ...]]]


class Skipped(NamedTuple):
    path: Path
    reason: str


@dataclass
class Mending:
    """What the fixes come to. Nothing has been written."""

    before: Outcome
    after: Outcome
    contents: dict[Path, bytes] = field(default_factory=dict)
    """Of the files that change."""
    mended: list[Finding] = field(default_factory=list)
    """Each as it stood in the pass that mended it."""
    num_pruned: Counter[Path] = field(default_factory=Counter)
    skipped: list[Skipped] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Mender:
    checker: Checker
    is_unsafe_allowed: bool
    chosen: Callable[[list[Finding]], list[Finding]] = list
    """Leaves out the findings that the user has accepted."""
    pruner: Pruner | None = None

    def mend(self) -> Mending:
        """A file whose fixes break something is left as it is, and the rest is done again."""
        skipped: list[Skipped] = []
        while True:
            mending = self._attempt({each.path for each in skipped})
            more = mending.skipped or self._harmful(mending)
            if not more:
                mending.skipped = skipped
                return mending
            skipped += more

    def _attempt(self, skipped: set[Path]) -> Mending:
        before = self.checker.run({})
        mending, pending = Mending(before, before), set(self.checker.reported)
        for _ in range(_MOST_PASSES):
            fixes = defaultdict(list)
            for finding in self.chosen(mending.after.findings):
                remedy = finding.advice.remedy
                if remedy.edits and (self.is_unsafe_allowed or not remedy.caution):
                    fixes[Path(finding.path)].append(finding)
            paths = {*fixes, *(pending if self.pruner else ())} - skipped
            pending = {path for path in sorted(paths) if self._edit(mending, path, fixes[path])}
            if not pending or mending.skipped:
                return mending
            mending.after = self.checker.run(mending.contents)
        mending.skipped = [Skipped(path, "its fixes didn't come to an end") for path in pending]
        return mending

    def _edit(self, mending: Mending, path: Path, findings: Sequence[Finding]) -> bool:
        """Whether the file changes. An edit that touches another waits for the next pass."""
        taken: list[Edit] = []
        for group in self.pruner(path) if self.pruner else ():
            mending.num_pruned[path] += _take(taken, group)
        for finding in () if taken else findings:  # what has been pruned needs no fix
            outcomes = [_take(taken, group) for group in finding.advice.edits_by_use]
            if all(outcomes) and finding.fixable:
                mending.mended.append(finding)
        if not taken:
            return False
        document = Document(mending.contents.get(path) or self.checker.saved[path])
        try:
            edited = Document(document.edited(taken))
            edited = finished(document, edited, self.checker.exports_of(path))
            compile(edited.tree, "", "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            mending.skipped.append(Skipped(path, f"its fixes can't be written: {_cause(error)}"))
            return False
        mending.contents[path] = edited.data
        return edited.data != document.data

    def _harmful(self, mending: Mending) -> list[Skipped]:
        """A mended error may have hidden others on its release. Any other new error is harm."""
        behind: dict[str, Releases] = defaultdict(lambda: NO_RELEASES)
        for finding in mending.mended:
            if finding.problem.severity == ERROR:
                behind[finding.path] |= Releases.union(use.broken for use in finding.uses)
        patching = [Path(e.path) for e in mending.mended if e.problem.code.name == "dead-patch"]

        harmful: dict[Path, str] = {}
        for new in _new_breaks(mending.before.breaks, mending.after.breaks):
            path = Path(new.path)
            near = [
                each for each in mending.contents if each == path or self.checker.uses(path, each)
            ]
            excused = Releases.union(behind[str(each)] for each in near)
            if releases := new.releases.without(excused):
                on = self.checker.selection.index.describe(releases)
                reason = f"its fixes would bring an error in {path} on vLLM {on}: {new.message}"
                suspects = [path] if path in near else near or self._importers(path, mending)
                for each in suspects or patching or mending.contents:
                    harmful.setdefault(each, reason.rstrip("."))
        return [Skipped(*pair) for pair in harmful.items()]

    def _importers(self, path: Path, mending: Mending) -> list[Path]:
        """The changed files from which imports lead to one that hasn't changed."""
        found = [path]
        for used in found:
            if used not in mending.contents:
                users = (each for each in self.checker.scans if self.checker.uses(each, used))
                found += [each for each in users if each not in found]
        return [each for each in found if each in mending.contents]


def _take(taken: list[Edit], group: Sequence[Edit]) -> bool:
    """Add all of a group's edits, or none."""
    fresh = [each for each in group if each not in taken]
    if any(new.start < old.end and old.start < new.end for new in fresh for old in taken):
        return False
    taken += fresh
    return True


def _new_breaks(before: Iterable[Break], after: Iterable[Break]) -> list[Break]:
    """By their cause, since lines move, and a fix may reword a message."""
    known: dict[tuple[str, str], Releases] = defaultdict(lambda: NO_RELEASES)
    for each in before:
        known[each.path, each.name] |= each.releases
    new = (
        each._replace(releases=each.releases.without(known[each.path, each.name])) for each in after
    )
    return [each for each in new if each.releases]


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return "its encoding would change other bytes"
    return f"the result isn't valid Python ({getattr(error, 'msg', error)})"
