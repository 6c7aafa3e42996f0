"""What to do about the review list."""

import shlex

from ...check.model.marks import ReviewMark, is_commit
from ...check.report.review import SILENCED_AS, ToReview
from ...check.run.report import Report


def hints(report: Report) -> dict[str, str]:
    """Each command or comment, by what it is for."""
    review = report.review()
    if not review:
        return {}
    found = {"To see one": _diff(report, review[0])}
    copy = next((each for each in review if each.is_copy), None)
    if report.releases.last not in report.tree:
        newest = report.index.releases[report.releases.last]
    elif report.attribution:
        newest = report.attribution.head.short
    else:
        return {
            **found,
            "To accept one, end its line with": f"# vllm-compat: ignore[{SILENCED_AS}]",
        }
    if copy:
        old = _start(report, copy)
        found["To merge the change into a copy"] = _command(
            report, ["sync", copy.path, "--from", old, "--to", newest], old, newest
        )
    return {**found, "To accept one, put above it": ReviewMark(newest).comment()}


def _diff(report: Report, entry: ToReview) -> str:
    old, new = _start(report, entry), report.index.releases[report.releases.last]
    if report.releases.last in report.tree:
        new = str(report.options.vllm_source)
    return _command(report, ["diff", old, new, str(entry.original), "--source"], old)


def _start(report: Report, entry: ToReview) -> str:
    return entry.base or report.index.describe(report.since)


def _command(report: Report, words: list[str], *sides: str) -> str:
    if any(map(is_commit, sides)):
        words = [*words, "--vllm-source", str(report.options.vllm_source)]
    return shlex.join(["vllm-compat", *words])
