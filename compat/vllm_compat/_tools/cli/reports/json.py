"""For a program."""

from ...check.report.as_json import finding_as_json
from ...check.report.findings import Finding
from ...check.report.review import ToReview
from ...check.report.scope import Scope
from ...check.run.report import Report
from ...index.model.releases import Releases
from ..output import print_json
from .commits import as_json


def show(report: Report) -> None:
    index, outcome = report.index, report.outcome
    affected = Releases.union(each.releases for each in (*outcome.findings, *report.accepted))
    document: dict[str, object] = {
        "findings": [
            finding_as_json(index, each) | commits_as_json(report, each)
            for each in outcome.findings
        ],
        "releases": index.names(report.releases),
        "clean": index.names(report.releases.without(affected)),
        "since": next(iter(index.names(report.since)), None),
        "files": report.num_files,
        "review": [
            {**each._asdict(), "original": str(each.original), **commits_as_json(report, each)}
            for each in report.ranked()
        ],
        "uses": {"followed": outcome.num_followed, "unfollowed": len(outcome.unfollowed)},
        "unchecked_files": list(map(str, report.unchecked)),
        "declared": [
            {"range": each.text, "path": str(each.source)}
            for each in outcome.scope.origins
            if each.source
        ],
        **scope_as_json(outcome.scope),
        "in_baseline": len(report.accepted),
        **checkout_as_json(report),
    }
    if report.is_by_commit:
        document["by_commit"] = _groups(report)
    if fixed := report.fixed:
        document["fixed"] = {
            "files": list(map(str, fixed.paths)),
            "findings": [finding_as_json(index, each) for each in fixed.findings],
            "skipped": [{"path": str(path), "reason": reason} for path, reason in fixed.skipped],
            "diff": fixed.diff.decode(errors="replace"),
            "notes": fixed.lines,
        }
    if report.is_verbose:
        document["unfollowed"] = [each._asdict() for each in outcome.unfollowed]
    print_json(document)


def commits_as_json(report: Report, entry: Finding | ToReview) -> dict[str, object]:
    return {"commits": list(map(as_json, report.commits_of(entry)))} if report.attribution else {}


def checkout_as_json(report: Report) -> dict[str, object]:
    if report.attribution is None:
        return {"why_no_commits": report.why_no_commits} if report.why_no_commits else {}
    clean = report.attribution.arrivals.clean_up_to
    return {
        "head": as_json(report.attribution.head),
        "clean_up_to": as_json(clean) if clean else None,
    }


def _groups(report: Report) -> list[dict[str, object]]:
    """Findings and entries are given by their places in the document's own lists."""
    findings = {id(each): place for place, each in enumerate(report.outcome.findings)}
    entries = {each: place for place, each in enumerate(report.ranked())}
    return [
        {
            "commit": as_json(commit) if commit else None,
            "findings": sorted(findings[id(each)] for cause in causes for each in cause.findings),
            "review": [entries[each] for each in review],
        }
        for commit, causes, review in report.groups()
    ]


def scope_as_json(scope: Scope) -> dict[str, object]:
    ranges = [
        {
            "project": str(each.project),
            "range": each.text,
            "path": str(each.source) if each.source else None,
            "message": each.message,
            "doubts": each.doubts,
        }
        for each in scope.origins
    ]
    gaps = [
        {
            "releases": each.releases,
            "reason": each.reason.value,
            "project": str(each.project) if each.project else None,
            "message": each.message,
        }
        for each in scope.gaps
    ]
    return {
        "ranges": ranges,
        "unchecked_releases": gaps,
        "unchecked_repositories": list(map(str, scope.repositories)),
    }
