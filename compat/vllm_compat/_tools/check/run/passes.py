"""Make the fixes in memory, check the result, and go on until there is no more to mend."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...index.model.releases import NO_RELEASES, Releases
from ..ask.document import Document
from ..ask.problems import ERROR
from ..ask.silent import SilentProblem
from ..fix.exports import is_exported
from ..fix.finishing import finished
from ..fix.obstacles import obstacle_to_editing
from ..model.spans import Edit
from ..report.findings import Finding
from .blame import culprit, new_breaks
from .checking import Checker, Outcome

_MOST_PASSES = 12

Pruner = Callable[[Path], Iterable[tuple[Edit, ...]]]


class Skipped(NamedTuple):
    path: Path
    reason: str


class _Fix(NamedTuple):
    finding: Finding
    groups: Sequence[tuple[Edit, ...]]


class _Key(NamedTuple):
    """What stays of a finding as lines move."""

    path: str
    code: str
    name: str


@dataclass
class Mending:
    """What the fixes come to. Nothing has been written."""

    before: Outcome
    after: Outcome
    contents: dict[Path, bytes] = field(default_factory=dict)
    """Of the files that change."""
    applied: list[Finding] = field(default_factory=list)
    """Those for which edits were made, each as it stood in that pass."""
    mended: list[Finding] = field(default_factory=list)
    """Those of `before` whose fixes were made, and that are gone."""
    uncovered: list[Finding] = field(default_factory=list)
    """Those that came to light, or could be mended, only after others were."""
    num_pruned: Counter[Path] = field(default_factory=Counter)
    skipped: list[Skipped] = field(default_factory=list)

    def take_back(self, path: Path) -> None:
        del self.contents[path]
        for findings in (self.applied, self.mended, self.uncovered):
            findings[:] = [each for each in findings if Path(each.path) != path]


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
                mending.skipped = [*skipped, *self._obstructed(mending.after)]
                return mending
            skipped += more

    def _is_allowed(self, finding: Finding) -> bool:
        return self.is_unsafe_allowed or not finding.advice.remedy.caution

    def _obstructed(self, outcome: Outcome) -> list[Skipped]:
        findings = filter(self._is_allowed, self.chosen(outcome.findings))
        found = (Skipped(Path(each.path), each.advice.remedy.obstacle) for each in findings)
        return list(dict.fromkeys(each for each in found if each.reason))

    def _attempt(self, skipped: set[Path]) -> Mending:
        before = self.checker.run({})
        mending, pending = Mending(before, before), set(self.checker.reported)
        applied: list[Finding] = []
        for _ in range(_MOST_PASSES):
            fixes = self._fixes(mending.after.findings)
            paths = sorted({*fixes, *(pending if self.pruner else ())} - skipped)
            pending = {path for path in paths if self._edit(mending, path, fixes[path], applied)}
            if not pending or mending.skipped:
                self._count(mending, applied)
                return mending
            mending.after = self.checker.run(mending.contents)
        mending.skipped = [Skipped(path, "its fixes didn't come to an end") for path in pending]
        return mending

    def _fixes(self, findings: list[Finding]) -> dict[Path, list[_Fix]]:
        """The edits that a finding shares with an accepted one aren't made, if it has its own."""
        chosen = self.chosen(findings)
        wanted = set(map(id, chosen))
        accepted = {(e.path, e.advice.remedy.edits) for e in findings if id(e) not in wanted}
        fixes = defaultdict(list)
        for each in filter(self._is_allowed, chosen):
            remedy = each.advice.remedy
            if remedy.alone and (each.path, remedy.edits) in accepted:
                fixes[Path(each.path)].append(_Fix(each, (remedy.alone,)))
            elif remedy.edits:
                fixes[Path(each.path)].append(_Fix(each, each.advice.edits_by_use))
        return fixes

    def _edit(
        self, mending: Mending, path: Path, fixes: Sequence[_Fix], applied: list[Finding]
    ) -> bool:
        """Whether the file changes. An edit that touches another waits for the next pass."""
        taken: list[Edit] = []
        for group in self.pruner(path) if self.pruner else ():
            mending.num_pruned[path] += _take(taken, group)
        for finding, groups in () if taken else fixes:  # what has been pruned needs no fix
            outcomes = [_take(taken, group) for group in groups]
            if any(outcomes):
                applied.append(finding)
        if not taken:
            return False
        document = Document(mending.contents.get(path) or self.checker.saved[path])
        if obstacle := obstacle_to_editing(path, document):
            mending.skipped.append(Skipped(path, obstacle))
            return False
        try:
            edited = finished(document, Document(document.edited(taken)), self._exports(path))
            compile(edited.tree, "", "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            mending.skipped.append(Skipped(path, f"its fixes can't be written: {cause_of(error)}"))
            return False
        if edited.data == document.data:
            return False
        mending.contents[path] = edited.data
        return True

    def _exports(self, path: Path) -> Callable[[str], bool]:
        project, module = self.checker.project, self.checker.scans[path].module
        return lambda name: path.name == "__init__.py" or is_exported(project, module, name)

    def _count(self, mending: Mending, applied: list[Finding]) -> None:
        """By what is gone, since one edit may mend several findings, and another none."""
        mending.applied = [each for each in applied if Path(each.path) in mending.contents]
        before, after = (Counter(map(_key, e.findings)) for e in (mending.before, mending.after))
        due = filter(self._is_allowed, self.chosen(mending.before.findings))
        mending.mended = _at_most([each for each in due if each.fixable], before - after)
        whole = [each for each in mending.applied if each.fixable]
        later = Counter(map(_key, whole)) - Counter(map(_key, mending.mended)) - after
        mending.uncovered = _at_most(whole[::-1], later)[::-1]

    def _harmful(self, mending: Mending) -> list[Skipped]:
        """A mended error may have hidden others on its release. Any other new error is harm."""
        behind: dict[Path, Releases] = defaultdict(lambda: NO_RELEASES)
        for finding in filter(_raises, mending.applied):
            behind[Path(finding.path)] |= Releases.union(use.broken for use in finding.uses)

        harmful: dict[Path, str] = {}
        for new in new_breaks(mending.before.breaks, mending.after.breaks):
            path = Path(new.path)
            near = [e for e in mending.contents if e == path or self.checker.uses(path, e)]
            releases = new.releases.without(Releases.union(behind[each] for each in near))
            if not releases or not harmful.keys().isdisjoint(near):
                continue  # the next attempt will show whether that file was the cause
            blamed = culprit(self.checker, mending.contents, new._replace(releases=releases))
            if releases := releases.without(behind[blamed]):
                on = self.checker.selection.index.describe(releases)
                reason = f"its fixes would bring an error in {path} on vLLM {on}: {new.message}"
                harmful.setdefault(blamed, reason.rstrip("."))
        return [Skipped(*pair) for pair in harmful.items()]


def _raises(finding: Finding) -> bool:
    """Where its code runs, which need not be sure."""
    problem = finding.problem
    is_an_error = problem.severity == ERROR or problem.doubt is not None
    return is_an_error and not isinstance(problem, SilentProblem)


def _key(finding: Finding) -> _Key:
    return _Key(finding.path, finding.problem.code.name, finding.problem.name)


def _at_most(findings: list[Finding], counts: Counter[_Key]) -> list[Finding]:
    kept = []
    for each in findings:
        counts[_key(each)] -= 1
        if counts[_key(each)] >= 0:
            kept.append(each)
    return kept


def _take(taken: list[Edit], group: Sequence[Edit]) -> bool:
    """Add all of a group's edits, or none. Another finding may have had the same ones."""
    if all(each in taken for each in group):
        return True
    if any(new.start < old.end and old.start < new.end for new in group for old in taken):
        return False
    taken += [each for each in group if each not in taken]
    return True


def cause_of(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return "its encoding would change other bytes"
    return f"the result isn't valid Python ({getattr(error, 'msg', error)})"
