"""The checker's findings as text, JSON or GitHub annotations."""

import itertools
from collections import Counter
from typing import NamedTuple

from ..check.findings import Finding
from ..check.problems import ERROR, WARNING
from ..check.run import Selection
from ..index.releases import Releases
from .output import print_json, print_line, printable

_STYLES = {ERROR: "red", WARNING: "yellow"}


class _Counts(NamedTuple):
    errors: int
    warnings: int

    def state(self) -> tuple[str, str]:
        """In words, and their style."""
        errors, warnings = _plural(self.errors, ERROR), _plural(self.warnings, WARNING)
        if self.errors and self.warnings:
            return f"{errors}, {warnings}", "red"
        if self.errors:
            return errors, "red"
        if self.warnings:
            return warnings, "yellow"
        return "clean", "green"


def _counts(findings: list[Finding], position: int) -> _Counts:
    counts = Counter(each.problem.severity for each in findings if position in each.releases)
    return _Counts(counts[ERROR], counts[WARNING])


def _plural(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def as_text(findings: list[Finding], selection: Selection, num_files: int) -> None:
    index = selection.index
    runs = itertools.groupby(selection.releases, lambda position: _counts(findings, position))
    rows = [(index.describe(Releases.of(run)), counts) for counts, run in runs]
    if selection.since:
        print_line(f"New since {index.describe(selection.since)}:")
    width = max(len(releases) for releases, _ in rows)
    for releases, counts in rows:
        print_line(f"vLLM {releases:<{width}}  ", counts.state())
    for each in findings:
        problem = each.problem
        print_line()
        print_line(
            (f"{each.path}:{each.span.line}: ", "bold"),
            (f"{problem.severity}[{problem.code.name}]", _STYLES[problem.severity]),
            f" {problem.message()}",
        )
        details = {
            "on": index.describe(each.releases),
            "vLLM": each.advice.upstream,
            "fix": each.advice.remedy.text,
        }
        for title, text in details.items():
            if text:
                print_line((f"  {title + ':':<6}", "dim"), text)
    totals = Counter(each.problem.severity for each in findings)
    print_line()
    print_line(
        f"{_plural(totals[ERROR], ERROR)} and {_plural(totals[WARNING], WARNING)} "
        f"in {_plural(num_files, 'file')}."
    )


def as_json(findings: list[Finding], selection: Selection, num_files: int) -> None:
    index = selection.index
    affected = Releases.union(each.releases for each in findings)
    print_json(
        {
            "findings": [
                {
                    "path": each.path,
                    **each.span._asdict(),
                    "code": each.problem.code.name,
                    "severity": each.problem.severity,
                    "message": each.problem.message(),
                    "releases": index.names(each.releases),
                    "upstream": each.advice.upstream,
                    "remedy": each.advice.remedy.text,
                }
                for each in findings
            ],
            "releases": index.names(selection.releases),
            "clean": index.names(selection.releases.without(affected)),
            "since": next(iter(index.names(selection.since)), None),
            "files": num_files,
        }
    )


def as_annotations(findings: list[Finding], selection: Selection, num_files: int) -> None:
    def escaped(text: str, special: str = "%") -> str:
        return "".join(f"%{ord(c):02X}" if c in special else c for c in printable(text))

    for each in findings:
        problem, span = each.problem, each.span
        releases = f"On vLLM {selection.index.describe(each.releases)}."
        lines = [problem.message(), releases, each.advice.upstream, each.advice.remedy.text]
        place = f"file={escaped(each.path, '%:,')},line={span.line},endLine={span.end_line}"
        if span.line == span.end_line:  # GitHub takes columns only within one line
            place += f",col={span.column},endColumn={span.end_column}"
        text = "%0A".join(escaped(line) for line in lines if line)
        print(f"::{problem.severity} {place},title={problem.code.name}::{text}")


REPORTS = {"text": as_text, "json": as_json, "github": as_annotations}
