"""A finding in the JSON of any command, and in the stored report of `verify`."""

from ...index.storage.index import Index
from .findings import Finding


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
