"""Workflow commands, which GitHub Actions shows as annotations."""

from ..output import printable
from .report import Report, details, from_the_repository


def show(report: Report) -> None:
    for each in report.outcome.findings:
        problem, span = each.problem, each.span
        releases = f"On vLLM {report.index.describe(each.releases)}."
        place = f"{_file(each.path)},line={span.line},endLine={span.end_line}"
        if span.line == span.end_line:  # GitHub takes columns only within one line
            place += f",col={span.column},endColumn={span.end_column}"
        text = "%0A".join(map(_escaped, [problem.message(), releases, *details(each).values()]))
        print(f"::{problem.severity} {place},title={problem.code.name}::{text}")
    for path, line, _, message, _ in report.outcome.review:
        print(f"::notice {_file(path)},line={line},title=review::{_escaped(message)}")


def _file(path: str) -> str:
    return f"file={_escaped(from_the_repository(path), '%:,')}"


def _escaped(text: str, special: str = "%") -> str:
    return "".join(f"%{ord(c):02X}" if c in special else c for c in printable(text))
