"""For a program."""

from ...check.findings import Finding
from ...index.index import Index
from ...index.releases import Releases
from ..output import print_json
from .report import Report


def show(report: Report) -> None:
    index, outcome = report.index, report.outcome
    affected = Releases.union(each.releases for each in outcome.findings)
    document: dict[str, object] = {
        "findings": [finding_as_json(index, each) for each in outcome.findings],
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


def finding_as_json(index: Index, finding: Finding) -> dict[str, object]:
    problem = finding.problem
    return {
        "path": finding.path,
        **finding.span._asdict(),
        "code": problem.code.name,
        "severity": problem.severity,
        "message": problem.message(),
        "releases": index.names(finding.releases),
        "upstream": finding.advice.upstream,
        "remedy": finding.advice.remedy.text,
        "doubt": problem.doubt.value if problem.doubt else None,
        "fixable": finding.fixable,
        "risk": finding.advice.remedy.caution if finding.fixable == "unsafe" else None,
    }
