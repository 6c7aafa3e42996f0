"""SARIF 2.1.0, for code scanning."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from ...check.report.findings import CODES, Finding
from ...check.report.review import SILENCED_AS, ToReview
from ...check.run.report import Report, details, from_the_repository
from ..output import print_json
from .commits import as_sentences
from .fingerprints import Fingerprints
from .json import checkout_as_json, commits_as_json, scope_as_json

_REVIEW = "The original of an override, a patch or a copy has changed"
_TO_REVIEW = "See the change with `vllm-compat diff --source`, and port what your function needs."


def show(report: Report) -> None:
    fingerprints = functools.cache(Fingerprints)
    results = [_finding(report, each, fingerprints) for each in report.outcome.findings]
    for entry in report.review():
        region = {"startLine": entry.line, "startColumn": entry.column}
        message = " ".join([entry.message, *_sentences(report, entry)])
        result = _result(SILENCED_AS, "note", message, entry.path, region, fingerprints)
        results.append(result | _properties(report, entry))
    rules = [_rule(code.name, code.meaning, code.remedy) for code in CODES.values()]
    rules.append(_rule(SILENCED_AS, _REVIEW, _TO_REVIEW))
    notes = report.limits() + report.folded()
    limits = [{"level": "note", "message": _message(each)} for each in notes]
    run = {
        "tool": {"driver": {"name": "vllm-compat", "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": limits}],
        "results": results,
        "properties": {
            "releases": report.index.names(report.releases),
            **scope_as_json(report.outcome.scope),
            **checkout_as_json(report),
        },
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    print_json({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _rule(name: str, meaning: str, remedy: str) -> dict[str, object]:
    return {
        "id": name,
        "shortDescription": {"text": f"{meaning.partition('. ')[0]}."},
        "fullDescription": {"text": f"{meaning}."},
        "help": {"text": remedy or "The finding's message says what to do."},
    }


def _finding(
    report: Report, finding: Finding, fingerprints: Callable[[Path], Fingerprints]
) -> dict[str, object]:
    problem, releases = finding.problem, f"On vLLM {report.index.describe(finding.releases)}."
    said = [problem.message(), releases, *details(finding).values(), *_sentences(report, finding)]
    keys = ("startLine", "startColumn", "endLine", "endColumn")
    region = dict(zip(keys, finding.span, strict=True))
    code, message = problem.code.name, " ".join(said)
    result = _result(code, problem.severity, message, finding.path, region, fingerprints)
    return result | _properties(report, finding)


def _sentences(report: Report, entry: Finding | ToReview) -> list[str]:
    """A subject's own backslash would undo the escape of a bracket after it."""
    return [each.replace("\\", "\\\\") for each in as_sentences(report.commits_of(entry))]


def _properties(report: Report, entry: Finding | ToReview) -> dict[str, object]:
    commits = commits_as_json(report, entry)
    return {"properties": commits} if commits else {}


def _result(
    rule: str,
    level: str,
    message: str,
    path: str,
    region: dict[str, int],
    fingerprints: Callable[[Path], Fingerprints],
) -> dict[str, object]:
    fingerprint = fingerprints(Path(path)).of(region["startLine"])
    path = from_the_repository(path)
    uri = Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))
    return {
        "ruleId": rule,
        "level": level,
        "message": _message(message),
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
    }


def _message(text: str) -> dict[str, str]:
    """In a message, brackets start a link and braces a placeholder."""
    escapes = {ord("["): r"\[", ord("]"): r"\]", ord("{"): "{{", ord("}"): "}}"}
    return {"text": text.translate(escapes)}
