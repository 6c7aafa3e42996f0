"""For a person at a terminal."""

from ...check.ask.problems import ERROR, WARNING
from ...check.run.report import Cause, Counts, Report, details, plural
from ..output import print_line

_STYLES = {ERROR: "red", WARNING: "yellow"}
_MOST_CAUSES = 40
_MOST_PLACES = 3
_MOST_TO_REVIEW = 40


def show(report: Report) -> None:
    rows, outcome = report.rows(), report.outcome
    if report.since:
        print_line(f"New since {report.index.describe(report.since)}:")
    width = max((len(row.releases) for row in rows), default=0)
    for row in rows:
        print_line(f"vLLM {row.releases:<{width}}  ", (row.verdict, _style(row.counts)))

    causes = report.causes()
    shown = causes if report.is_verbose else causes[:_MOST_CAUSES]
    for cause in shown:
        _show_cause(report, cause)
    if len(shown) < len(causes):
        print_line()
        print_line(f"--verbose lists {plural(len(causes) - len(shown), 'more cause')}.")
    if outcome.review:
        _show_review(report)
    if report.is_verbose and (outcome.unfollowed or report.unchecked):
        print_line()
        print_line(("Not followed:", "bold"))
        for use in outcome.unfollowed:
            print_line((f"{use.path}:{use.line}: ", "bold"), use.message)
        for path in report.unchecked:
            print_line((f"{path}: ", "bold"), "This kind of file isn't checked.")
    print_line()
    for line in report.summary():
        print_line(line)


def _style(counts: Counts | None) -> str:
    if counts is None:
        return "dim"
    if counts.errors:
        return "red"
    return "yellow" if counts.warnings or counts.accepted else "green"


def _show_cause(report: Report, cause: Cause) -> None:
    first, *others = cause.findings
    problem, releases = first.problem, report.index.describe(cause.releases)
    print_line()
    print_line(
        (f"{first.path}:{first.span.line}: ", "bold"),
        (f"{problem.severity}[{problem.code.name}]", _STYLES[problem.severity]),
        f" {problem.message()}",
    )
    shown = others if report.is_verbose else others[:_MOST_PLACES]
    for each in shown:
        _show_detail("also", f"{each.path}:{each.span.line}")
    if len(shown) < len(others):
        _show_detail("also", plural(len(others) - len(shown), "more place"))
    if len(report.releases) > 1:
        releases = f"{report.strip(cause.releases)}  {releases}"
    for title, text in {"on": releases, **details(first)}.items():
        _show_detail(title, text)


def _show_detail(title: str, text: str) -> None:
    print_line((f"  {title + ':':<6}", "dim"), text)


def _show_review(report: Report) -> None:
    review = report.outcome.review
    shown = review if report.is_verbose else review[:_MOST_TO_REVIEW]
    print_line()
    print_line((f"{len(review)} to review, since the original has changed:", "bold"))
    for each in shown:
        print_line((f"{each.path}:{each.line}: ", "bold"), each.message)
    if len(shown) < len(review):
        print_line(f"--verbose lists {len(review) - len(shown)} more.")
    old, new = report.index.describe(report.since), report.index.releases[report.releases.last]
    print_line(f"To see one: vllm-compat diff {old} {new} {review[0].original} --source")
