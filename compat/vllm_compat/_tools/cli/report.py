"""The checker's findings as text, JSON or GitHub annotations."""

import itertools
from collections import Counter

from ..check.findings import ERROR, WARNING, Finding
from ..check.run import Selection
from ..index.index import positions
from .output import print_json, print_line, printable

_STYLES = {ERROR: "red", WARNING: "yellow"}


def _counts(findings: list[Finding], position: int) -> tuple[int, int]:
    counts = Counter(each.severity for each in findings if each.releases >> position & 1)
    return counts[ERROR], counts[WARNING]


def _plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def as_text(findings: list[Finding], selection: Selection, num_files: int) -> None:
    index = selection.index
    rows = []
    for (errors, warnings), run in itertools.groupby(
        positions(selection.releases), lambda position: _counts(findings, position)
    ):
        parts = [_plural(n, noun) for n, noun in ((errors, ERROR), (warnings, WARNING)) if n]
        style = "red" if errors else "yellow" if warnings else "green"
        rows.append((index.describe(sum(1 << p for p in run)), ", ".join(parts) or "clean", style))
    if selection.since:
        print_line(f"New since {index.describe(selection.since)}:")
    width = max(len(row[0]) for row in rows)
    for releases, state, style in rows:
        print_line(f"vLLM {releases:<{width}}  ", (state, style))
    for each in findings:
        print_line()
        print_line(
            (f"{each.path}:{each.line}: ", "bold"),
            (f"{each.severity}[{each.code}]", _STYLES[each.severity]),
            f" {each.message}",
        )
        details = {"on": index.describe(each.releases), "vLLM": each.upstream, "fix": each.remedy}
        for title, text in details.items():
            if text:
                print_line((f"  {title + ':':<6}", "dim"), text)
    totals = Counter(each.severity for each in findings)
    print_line()
    print_line(
        f"{_plural(totals[ERROR], ERROR)} and {_plural(totals[WARNING], WARNING)} "
        f"in {_plural(num_files, 'file')}."
    )


def as_json(findings: list[Finding], selection: Selection, num_files: int) -> None:
    index = selection.index
    print_json(
        {
            "findings": [
                {**vars(each), "releases": index.names(each.releases)} for each in findings
            ],
            "releases": index.names(selection.releases),
            "clean": [
                index.releases[p]
                for p in positions(selection.releases)
                if not any(_counts(findings, p))
            ],
            "since": next(iter(index.names(selection.since)), None),
            "files": num_files,
        }
    )


def as_annotations(findings: list[Finding], selection: Selection, num_files: int) -> None:
    def escaped(text: str, special: str = "%") -> str:
        return "".join(f"%{ord(c):02X}" if c in special else c for c in printable(text))

    for each in findings:
        releases = f"On vLLM {selection.index.describe(each.releases)}."
        lines = filter(None, [each.message, releases, each.upstream, each.remedy])
        properties = f"file={escaped(each.path, '%:,')},line={each.line},title={each.code}"
        print(f"::{each.severity} {properties}::{'%0A'.join(map(escaped, lines))}")


REPORTS = {"text": as_text, "json": as_json, "github": as_annotations}
