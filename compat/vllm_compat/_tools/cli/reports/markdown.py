"""For a pull request, an issue or a job's summary."""

import re
from collections.abc import Iterator

from ...check.report.coverage import Unfollowed
from ...check.report.review import ToReview
from ...check.run.commits.records import UNCOMMITTED
from ...check.run.report import Cause, Report, details, plural
from ...index.fetch.checkout import Commit
from ..output import as_code, printable
from .commits import MOST_COMMITS, NO_ONE_COMMIT, subject_of
from .hints import hints

_MOST_BYTES = 1_000_000  # GitHub drops a step's whole summary if it is over 1 MiB
_CUT = "\nThe rest is left out, since a job's summary holds 1 MiB. `--format json` has all."


def show(report: Report) -> None:
    size = 0
    for line in _lines(report):
        size += len(line.encode()) + 1
        if size > _MOST_BYTES:
            print(_CUT)
            return
        print(line)


def _lines(report: Report) -> Iterator[str]:
    since = f", new since {report.index.describe(report.since)}" if report.since else ""
    yield f"# vllm-compat{_text(since)}\n\n| vLLM | Findings |\n| --- | --- |"
    for row in report.rows():
        yield f"| {_text(row.releases)} | {_text(row.verdict)} |"
    yield f"\n{_text(' '.join(report.summary()))}"
    yield from _by_commit(report) if report.is_by_commit else _by_cause(report)
    yield from (f"\n{_text(each)}" for each in report.folded())
    yield from (f"\n{purpose}: {as_code(command)}" for purpose, command in hints(report).items())
    if report.is_verbose and report.outcome.unfollowed:
        yield "\n## Not followed\n"
        yield from map(_entry, report.outcome.unfollowed)


def _by_cause(report: Report) -> Iterator[str]:
    for cause in report.causes():
        yield from _cause(report, cause, "##")
        yield from _commits(cause.commits, "-")
    if review := report.review():
        yield "\n## To review\n"
    for each in review:
        yield _entry(each)
        yield from _commits(report.commits_of(each), "  -")


def _by_commit(report: Report) -> Iterator[str]:
    for commit, causes, review in report.groups():
        yield f"\n## {_commit(commit) if commit else NO_ONE_COMMIT}"
        for cause in causes:
            yield from _cause(report, cause, "###")
        if review:
            yield "\n### To review\n"
        yield from map(_entry, review)


def _cause(report: Report, cause: Cause, heading: str) -> Iterator[str]:
    problem, releases = cause.findings[0].problem, cause.releases
    yield f"\n{heading} {problem.severity} `{problem.code.name}`: {_text(problem.message())}\n"
    yield "- at: " + ", ".join(_text(f"{each.path}:{each.span.line}") for each in cause.findings)
    yield f"- on: `{report.strip(releases)}` {_text(report.index.describe(releases))}"
    for title, text in details(cause.findings[0]).items():
        yield f"- {title}: {_text(text)}"


def _entry(entry: ToReview | Unfollowed) -> str:
    return f"- at {_text(f'{entry.path}:{entry.line}: {entry.message}')}"


def _commits(commits: list[Commit], bullet: str) -> Iterator[str]:
    yield from (f"{bullet} from: {_commit(each)}" for each in commits[:MOST_COMMITS])
    if len(commits) > MOST_COMMITS:
        yield f"{bullet} from: {plural(len(commits) - MOST_COMMITS, 'more commit')}"


def _commit(commit: Commit) -> str:
    if commit == UNCOMMITTED:
        return commit.subject
    link = f" ([pull request]({commit.pull_request}))" if commit.pull_request else ""
    subject = f" {as_code(subject_of(commit))}" if commit.subject else ""
    return f"{commit.short}{subject}{link}"


def _text(text: str) -> str:
    """So that nothing in it reads as markup."""
    return re.sub(r"[\\`*_\[\]<>|&~#$@!]", r"\\\g<0>", printable(text))
