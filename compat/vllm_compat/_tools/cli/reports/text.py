"""For a person at a terminal."""

from ...check.ask.problems import ERROR, WARNING
from ...check.run.report import Cause, Counts, Report, details, plural
from ...index.fetch.checkout import Commit
from ..output import print_line
from .commits import MOST_COMMITS, NO_ONE_COMMIT, in_words
from .hints import hints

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

    if report.is_by_commit:
        _show_groups(report)
    else:
        _show_causes(report)
        _show_review(report)
    for line in report.folded():
        print_line(line)
    for purpose, command in hints(report).items():
        print_line(f"{purpose}: {command}")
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


def _show_groups(report: Report) -> None:
    for commit, causes, review in report.groups():
        print_line()
        print_line((f"== {in_words(commit) if commit else NO_ONE_COMMIT}", "bold cyan"))
        for cause in causes:
            _show_cause(report, cause)
        if review:
            print_line()
        for each in review:
            print_line(
                (f"{each.path}:{each.line}: ", "bold"), ("review", "cyan"), f" {each.message}"
            )
    if report.outcome.review:
        print_line()


def _show_causes(report: Report) -> None:
    causes = report.causes()
    shown = causes if report.is_verbose else causes[:_MOST_CAUSES]
    for cause in shown:
        _show_cause(report, cause)
        _show_commits(report, cause.commits)
    if len(shown) < len(causes):
        print_line()
        print_line(f"--verbose lists {plural(len(causes) - len(shown), 'more cause')}.")


def _show_commits(report: Report, commits: list[Commit]) -> None:
    shown = commits if report.is_verbose else commits[:MOST_COMMITS]
    for each in shown:
        _show_detail("from", in_words(each))
    if len(shown) < len(commits):
        _show_detail("from", plural(len(commits) - len(shown), "more commit"))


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
    review = report.review()
    shown = review if report.is_verbose else review[:_MOST_TO_REVIEW]
    if report.outcome.review:
        print_line()
    if review:
        print_line((f"{len(review)} to review, since the original has changed:", "bold"))
    for each in shown:
        print_line((f"{each.path}:{each.line}: ", "bold"), each.message)
        _show_commits(report, report.commits_of(each))
    if len(shown) < len(review):
        print_line(f"--verbose lists {len(review) - len(shown)} more.")
