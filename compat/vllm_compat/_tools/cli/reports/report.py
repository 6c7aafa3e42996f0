"""What every format is written from."""

import itertools
import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...check.declared import Declared
from ...check.findings import Finding
from ...check.ignores import repository_of
from ...check.problems import ERROR, WARNING
from ...check.run import Outcome
from ...index.index import Index
from ...index.releases import Releases


class Counts(NamedTuple):
    errors: int
    warnings: int

    def in_words(self) -> str:
        counts = zip(self, (ERROR, WARNING), strict=True)
        return ", ".join(plural(count, noun) for count, noun in counts if count) or "clean"


class Cause(NamedTuple):
    """The findings that one change in vLLM explains, and that one kind of edit mends."""

    findings: list[Finding]
    releases: Releases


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
    since: Releases
    outcome: Outcome
    num_files: int
    unchecked: list[Path]
    """Notebooks and stubs."""
    declared: list[Declared]
    """The ranges that chose the releases."""
    lacks_a_range: bool
    num_in_baseline: int
    is_verbose: bool
    fixed: Fixed | None = None

    def rows(self) -> list[tuple[str, Counts]]:
        """Each run of releases that have the same counts."""
        runs = itertools.groupby(self.releases, self._counts_on)
        return [(self.index.describe(Releases.of(run)), counts) for counts, run in runs]

    def _counts_on(self, position: int) -> Counts:
        return _counts([each for each in self.outcome.findings if position in each.releases])

    def causes(self) -> list[Cause]:
        """Errors first, and among them those with the most places."""
        groups = defaultdict(list)
        for each in self.outcome.findings:
            problem = each.problem
            subject = problem.symbol or problem.message()
            groups[type(problem), problem.severity, problem.doubt, subject, problem.names].append(
                each
            )
        ordered = sorted(groups.values(), key=lambda g: (g[0].problem.severity != ERROR, -len(g)))
        return [Cause(each, Releases.union(f.releases for f in each)) for each in ordered]

    def strip(self, releases: Releases) -> str:
        """One mark for each checked release, the oldest first."""
        return "".join("x" if position in releases else "." for position in self.releases)

    def summary(self) -> list[str]:
        outcome, (errors, warnings) = self.outcome, _counts(self.outcome.findings)
        totals = f"{plural(errors, ERROR)} and {plural(warnings, WARNING)}"
        lines = [f"{totals} in {plural(self.num_files, 'file')}."]
        lines += self.fixed.lines if self.fixed else []
        lines += self._fixable()
        if self.num_in_baseline:
            lines.append(f"The baseline holds {plural(self.num_in_baseline, 'more finding')}.")
        followed = f"Followed {plural(outcome.num_followed, 'use')} of vLLM"
        lines.append(f"{followed}, and could not follow {len(outcome.unfollowed)}.")
        if outcome.unfollowed and not self.is_verbose:
            lines[-1] += " --verbose lists those."
        if self.unchecked:
            lines.append(f"Not checked: {plural(len(self.unchecked), '.ipynb or .pyi file')}.")
        for each in self.declared:
            lines.append(f"The range {each.text} is from {os.path.relpath(each.source)}.")
        if self.lacks_a_range:
            lines.append(
                "No range of vLLM is declared, so every release was checked. "
                "State yours with --vllm, or as `vllm` in [tool.vllm-compat]."
            )
        return lines

    def _fixable(self) -> list[str]:
        left = {path for path, _ in self.fixed.skipped} if self.fixed else set()
        counts = Counter(
            each.fixable for each in self.outcome.findings if Path(each.path) not in left
        )
        flags = {"--fix": counts["safe"], "--fix --unsafe-fixes": counts["safe"] + counts["unsafe"]}
        if not counts["unsafe"]:
            del flags["--fix --unsafe-fixes"]
        return [f"{flag} mends {count} of them." for flag, count in flags.items() if count]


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
