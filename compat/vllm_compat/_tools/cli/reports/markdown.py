"""For a pull request, an issue or a job's summary."""

import re
from collections.abc import Sequence

from ...check.report.coverage import Unfollowed
from ...check.report.review import ToReview
from ...check.run.report import Report, details
from ..output import printable


def show(report: Report) -> None:
    outcome = report.outcome
    since = f", new since {report.index.describe(report.since)}" if report.since else ""
    print(f"# vllm-compat{_text(since)}\n\n| vLLM | Findings |\n| --- | --- |")
    for row in report.rows():
        print(f"| {_text(row.releases)} | {_text(row.verdict)} |")
    print(f"\n{_text(' '.join(report.summary()))}")
    for findings, releases in report.causes():
        problem = findings[0].problem
        print(f"\n## {problem.severity} `{problem.code.name}`: {_text(problem.message())}\n")
        places = ", ".join(_text(f"{each.path}:{each.span.line}") for each in findings)
        print(f"- at: {places}")
        print(f"- on: `{report.strip(releases)}` {_text(report.index.describe(releases))}")
        for title, text in details(findings[0]).items():
            print(f"- {title}: {_text(text)}")
    _show_list("To review", outcome.review)
    if report.is_verbose:
        _show_list("Not followed", outcome.unfollowed)


def _show_list(title: str, entries: Sequence[ToReview | Unfollowed]) -> None:
    if entries:
        print(f"\n## {title}\n")
    for each in entries:
        print(f"- at {_text(f'{each.path}:{each.line}: {each.message}')}")


def _text(text: str) -> str:
    """So that nothing in it reads as markup."""
    return re.sub(r"[\\`*_\[\]<>|&~#$@!]", r"\\\g<0>", printable(text))
