"""Workflow commands, which GitHub Actions shows as annotations."""

import itertools
from collections import Counter

from ...check.report.findings import Finding
from ...check.run.report import Report, details, from_the_repository
from ..output import printable
from .commits import as_sentences

_MOST_SHOWN = 10  # of each level, in one step


def show(report: Report) -> None:
    for each in _a_cause_at_a_time(report):
        problem, span = each.problem, each.span
        releases = f"On vLLM {report.index.describe(each.releases)}."
        place = f"{_file(each.path)},line={span.line},endLine={span.end_line}"
        if span.line == span.end_line:  # GitHub takes columns only within one line
            place += f",col={span.column},endColumn={span.end_column}"
        commits = as_sentences(report.commits_of(each))
        text = _lines([problem.message(), releases, *commits, *details(each).values()])
        print(f"::{problem.severity} {place},title={problem.code.name}::{text}")
    notes = report.limits() + report.folded()
    counts = Counter(each.problem.severity for each in report.outcome.findings)
    for severity, count in counts.items():
        if count > _MOST_SHOWN:
            notes.append(f"GitHub shows {_MOST_SHOWN} of the {count} {severity}s. The log has all.")
    if notes:
        print(f"::notice title=vllm-compat::{_lines(notes)}")
    for entry in report.review():
        text = _lines([entry.message, *as_sentences(report.commits_of(entry))])
        print(f"::notice {_file(entry.path)},line={entry.line},title=review::{text}")


def _a_cause_at_a_time(report: Report) -> list[Finding]:
    """GitHub shows only the first few, so every cause comes once before any comes again."""
    rounds = itertools.zip_longest(*(cause.findings for cause in report.causes()))
    return [each for findings in rounds for each in findings if each is not None]


def _file(path: str) -> str:
    return f"file={_escaped(from_the_repository(path), '%:,')}"


def _lines(lines: list[str]) -> str:
    return "%0A".join(map(_escaped, lines))


def _escaped(text: str, special: str = "%") -> str:
    return "".join(f"%{ord(c):02X}" if c in special else c for c in printable(text))
