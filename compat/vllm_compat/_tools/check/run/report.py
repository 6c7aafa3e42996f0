"""What every format is written from."""

import itertools
import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...index.fetch.checkout import Commit
from ...index.model.releases import Releases
from ...index.storage.index import Index
from ...project.ignores import repository_of
from ..ask.problems import ERROR, WARNING
from ..report.findings import Finding
from ..report.review import ToReview, heaviest_first
from ..report.scope import Gap, Reason
from .checking import Outcome
from .commits.records import UNCOMMITTED, Attribution
from .options import CheckOptions


class Counts(NamedTuple):
    errors: int
    warnings: int
    accepted: int = 0

    def in_words(self) -> str:
        counts = ((self.errors, ERROR), (self.warnings, WARNING))
        parts = [plural(count, noun) for count, noun in counts if count]
        if self.accepted:
            parts.append(f"{self.accepted} in the baseline")
        return ", ".join(parts)


class Row(NamedTuple):
    releases: str
    verdict: str
    counts: Counts | None
    """None if those releases weren't checked."""


class Cause(NamedTuple):
    """The findings that one change in vLLM explains, and that one kind of edit mends."""

    findings: list[Finding]
    releases: Releases
    commits: list[Commit]
    """Several if its findings list several names."""


class Group(NamedTuple):
    """What one commit brought."""

    commit: Commit | None
    """None for all that no one commit can be named for."""
    causes: list[Cause]
    review: list[ToReview]


class Fixed(NamedTuple):
    """What `--fix` did, or what `--diff` found to do."""

    paths: list[Path]
    findings: list[Finding]
    skipped: list[tuple[Path, str]]
    diff: bytes
    lines: list[str]
    """The same in words."""

    def joined(self, other: "Fixed") -> "Fixed":
        return Fixed(
            self.paths + other.paths,
            self.findings + other.findings,
            self.skipped + other.skipped,
            self.diff + other.diff,
            self.lines + other.lines,
        )


@dataclass(frozen=True, kw_only=True)
class Report:
    index: Index
    releases: Releases
    """Those on which some file was checked. There may be none."""
    since: Releases
    outcome: Outcome
    num_files: int
    unchecked: list[Path]
    """Notebooks and stubs."""
    accepted: list[Finding]
    """What a baseline hides, each with the releases on which it does."""
    has_vague_baseline: bool
    """Whether that has entries of format 1."""
    fails_on_a_warning: bool
    fixed: Fixed | None = None
    options: CheckOptions
    tree: Releases
    """Empty without a source tree."""
    attribution: Attribution | None
    why_no_commits: str
    """If the source tree is a checkout, and there is no attribution all the same."""

    @property
    def is_verbose(self) -> bool:
        return self.options.verbose

    @property
    def is_by_commit(self) -> bool:
        return self.options.by_commit and self.attribution is not None

    @property
    def is_failure(self) -> bool:
        return bool(_counts(self.outcome.findings).errors) or self.fails_on_a_warning

    def rows(self) -> list[Row]:
        """Each run of releases that have the same counts, and each part that wasn't checked."""
        gaps, no_finding = self.outcome.scope.gaps, "nothing new" if self.since else "clean"
        checked = [
            Row(self.index.describe(Releases.of(run)), counts.in_words() or no_finding, counts)
            for counts, run in itertools.groupby(self.releases, self._counts_on)
        ]
        older = [_row_of(each) for each in gaps if each.reason is Reason.OLDER]
        others = [_row_of(each) for each in gaps if each.reason is not Reason.OLDER]
        return [*older, *checked, *others]

    def _counts_on(self, position: int) -> Counts:
        counts = _counts([each for each in self.outcome.findings if position in each.releases])
        return counts._replace(accepted=sum(position in each.releases for each in self.accepted))

    def causes(self) -> list[Cause]:
        """Errors first, and among them those with the most places."""
        groups = defaultdict(list)
        for each in self.outcome.findings:
            problem = each.problem
            subject = problem.symbol or problem.message()
            kind = type(problem), problem.severity, problem.doubt
            groups[kind, subject, problem.names, tuple(self.commits_of(each))].append(each)
        ordered = sorted(groups.values(), key=lambda g: (g[0].problem.severity != ERROR, -len(g)))
        return [
            Cause(each, Releases.union(f.releases for f in each), self.commits_of(each[0]))
            for each in ordered
        ]

    def commits_of(self, entry: Finding | ToReview) -> list[Commit]:
        """Oldest first."""
        if self.attribution is None:
            return []
        if isinstance(entry, Finding):
            return self.attribution.of_finding(entry) if entry.releases & self.tree else []
        return self.attribution.review.get(entry, [])

    def ranked(self) -> list[ToReview]:
        """The whole review list: the heaviest first, and the folded entries last."""
        return sorted(self.outcome.review, key=heaviest_first)

    def review(self) -> list[ToReview]:
        """The entries to list."""
        return [each for each in self.ranked() if self.is_verbose or not each.is_folded]

    def folded(self) -> list[str]:
        """A sentence about the other entries, if there are any."""
        count = len(self.outcome.review) - len(self.review())
        return [f"--verbose lists {count} to review that only resemble vLLM's."] if count else []

    def groups(self) -> list[Group]:
        """Oldest first. What has several commits is in the group of each."""
        commits = self.attribution.commits if self.attribution else []
        groups, rest = {each: Group(each, [], []) for each in commits}, Group(None, [], [])
        for cause in self.causes():
            for group in [groups[each] for each in cause.commits] or [rest]:
                group.causes.append(cause)
        for entry in self.review():
            for group in [groups[each] for each in self.commits_of(entry)] or [rest]:
                group.review.append(entry)
        return [each for each in (*groups.values(), rest) if each.causes or each.review]

    def strip(self, releases: Releases) -> str:
        """One mark for each checked release, the oldest first."""
        return "".join("x" if position in releases else "." for position in self.releases)

    def summary(self) -> list[str]:
        outcome, (errors, warnings, _) = self.outcome, _counts(self.outcome.findings)
        totals = f"{plural(errors, ERROR)} and {plural(warnings, WARNING)}"
        lines = [f"{totals} in {plural(self.num_files, 'file')}."]
        lines += self.fixed.lines if self.fixed else []
        lines += self._fixable()
        if self.fails_on_a_warning and not errors:
            lines.append("This run is strict, so its warnings fail it.")
        followed = f"Followed {plural(outcome.num_followed, 'use')} of vLLM"
        lines.append(f"{followed}, and could not follow {len(outcome.unfollowed)}.")
        if outcome.unfollowed and not self.is_verbose:
            lines[-1] += " --verbose lists those."
        return lines + self.limits()

    def limits(self) -> list[str]:
        """What the findings leave out, and where the range is from, unless it was just typed."""
        scope, lines = self.outcome.scope, self._about_the_commits()
        if self.accepted:
            lines.append(f"The baseline holds {plural(len(self.accepted), 'more finding')}.")
        if self.has_vague_baseline:
            lines.append(
                "The baseline has entries of format 1, which hide a name on releases where it "
                "may not have been accepted. Write it again for the project's whole range."
            )
        if self.unchecked:
            lines.append(f"Not checked: {plural(len(self.unchecked), '.ipynb or .pyi file')}.")
        for path in scope.repositories:
            lines.append(f"Not checked: {os.path.relpath(path)}, which is another repository.")
        lines += [each.message for each in scope.gaps]
        for origin in scope.origins:
            lines += origin.doubts
            if origin.source or not origin.text:
                lines.append(origin.message)
        return list(dict.fromkeys(lines))

    def _about_the_commits(self) -> list[str]:
        if self.attribution is None:
            return [f"No commits are named. {self.why_no_commits}"] if self.why_no_commits else []
        commits, head = self.attribution.commits, self.attribution.head
        committed = [each for each in commits if each != UNCOMMITTED]
        clean, since = self.attribution.arrivals.clean_up_to, self.index.describe(self.since)
        if not commits:
            return [f"The checkout has no commit since {since}."]
        of_all = f"{plural(len(committed), 'commit')} since {since}"
        if clean is None:
            return [f"Of the {of_all}, none was found to be clean."]
        if clean == UNCOMMITTED:
            return [f"Clean of new findings on the working tree, which differs from {head.short}."]
        count = committed.index(clean) + 1 if clean in committed else 0
        return [f"Clean of new findings up to {clean.short}, after {count} of the {of_all}."]

    def _fixable(self) -> list[str]:
        left = {path for path, _ in self.fixed.skipped} if self.fixed else set()
        counts = Counter(
            each.fixable for each in self.outcome.findings if Path(each.path) not in left
        )
        flags = {"--fix": counts["safe"], "--fix --unsafe-fixes": counts["safe"] + counts["unsafe"]}
        if not counts["unsafe"]:
            del flags["--fix --unsafe-fixes"]
        return [f"{flag} mends {count} of them." for flag, count in flags.items() if count]


def _row_of(gap: Gap) -> Row:
    where = f" in {os.path.relpath(gap.project)}" if gap.project else ""
    return Row(gap.releases, f"not checked{where}", None)


def _counts(findings: list[Finding]) -> Counts:
    counts = Counter(each.problem.severity for each in findings)
    return Counts(counts[ERROR], counts[WARNING])


def plural(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def details(finding: Finding) -> dict[str, str]:
    """What is said beside the message, by its title."""
    doubt, advice = finding.problem.doubt, finding.advice
    texts = {
        "note": doubt.value if doubt else "",
        "vLLM": advice.upstream,
        "fix": advice.remedy.text,
        "risk": advice.remedy.caution if advice.remedy.edits else "",
    }
    return {title: text for title, text in texts.items() if text}


def from_the_repository(path: str) -> str:
    """As GitHub wants a path."""
    repository = repository_of(Path(path))
    return Path(os.path.relpath(path, repository) if repository else path).as_posix()
