"""SARIF 2.1.0, for code scanning."""

import os
from pathlib import Path
from urllib.parse import quote

from ...check.findings import CODES, Finding
from ...check.review import SILENCED_AS
from ..output import print_json
from .report import Report, details, from_the_repository

_REVIEW = "The original of an override, a patch or a copy has changed"


def show(report: Report) -> None:
    results = [_finding(report, each) for each in report.outcome.findings]
    for path, line, column, message, _ in report.outcome.review:
        region = {"startLine": line, "startColumn": column}
        results.append(_result(SILENCED_AS, "note", message, path, region))
    meanings = {name: code.meaning for name, code in CODES.items()} | {SILENCED_AS: _REVIEW}
    rules = [{"id": name, "shortDescription": {"text": f"{t}."}} for name, t in meanings.items()]
    run = {
        "tool": {"driver": {"name": "vllm-compat", "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    print_json({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _finding(report: Report, finding: Finding) -> dict[str, object]:
    problem, releases = finding.problem, f"On vLLM {report.index.describe(finding.releases)}."
    message = " ".join([problem.message(), releases, *details(finding).values()])
    keys = ("startLine", "startColumn", "endLine", "endColumn")
    region = dict(zip(keys, finding.span, strict=True))
    return _result(problem.code.name, problem.severity, message, finding.path, region)


def _result(
    rule: str, level: str, message: str, path: str, region: dict[str, int]
) -> dict[str, object]:
    path = from_the_repository(path)
    uri = Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))
    # In a message, brackets start a link and braces a placeholder.
    text = message.translate({ord("["): r"\[", ord("]"): r"\]", ord("{"): "{{", ord("}"): "}}"})
    return {
        "ruleId": rule,
        "level": level,
        "message": {"text": text},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
    }
