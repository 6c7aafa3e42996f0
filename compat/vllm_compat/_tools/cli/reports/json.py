"""For a program."""

from ...check.findings import Finding
from ...index.releases import Releases
from ..output import print_json
from .report import Report


def show(report: Report) -> None:
    index, outcome = report.index, report.outcome
    affected = Releases.union(each.releases for each in outcome.findings)
    document: dict[str, object] = {
        "findings": [_finding(report, each) for each in outcome.findings],
        "releases": index.names(report.releases),
        "clean": index.names(report.releases.without(affected)),
        "since": next(iter(index.names(report.since)), None),
        "files": report.num_files,
        "review": [{**each._asdict(), "original": str(each.original)} for each in outcome.review],
        "uses": {"followed": outcome.num_followed, "unfollowed": len(outcome.unfollowed)},
        "unchecked_files": list(map(str, report.unchecked)),
        "declared": [{"range": each.text, "path": str(each.source)} for each in report.declared],
        "in_baseline": report.num_in_baseline,
    }
    if report.is_verbose:
        document["unfollowed"] = [each._asdict() for each in outcome.unfollowed]
    print_json(document)


def _finding(report: Report, finding: Finding) -> dict[str, object]:
    problem = finding.problem
    return {
        "path": finding.path,
        **finding.span._asdict(),
        "code": problem.code.name,
        "severity": problem.severity,
        "message": problem.message(),
        "releases": report.index.names(finding.releases),
        "upstream": finding.advice.upstream,
        "remedy": finding.advice.remedy.text,
        "doubt": problem.doubt.value if problem.doubt else None,
    }
