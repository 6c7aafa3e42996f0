"""The report of `verify`. The text is made from the JSON, so that a stored report can be shown."""

import dataclasses
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ...._core.errors import UnknownVersionError
from ...._core.version import vllm_version
from ...verify.explaining import Explainer
from ...verify.records import FAILED, PASSED, REFUSED
from ...verify.results import Result, Verification
from ...verify.settings import VerifySettings
from ...verify.stored import FORMAT
from ..output import print_line
from .json import finding_as_json
from .table import STYLES


def as_json(
    verification: Verification, settings: VerifySettings, explainer: Explainer
) -> dict[str, Any]:
    traits = verification.traits
    dtype = traits.dtype if traits else settings.dtype
    try:
        version = str(vllm_version())
    except UnknownVersionError:
        version = None
    return {
        "format": FORMAT,
        "vllm": version,
        "platform": traits.platform if traits else None,
        "model": settings.model,
        "dtype": dtype,
        "tolerance": settings.chosen_tolerance,
        "passed": verification.is_passed,
        "scenarios": [_result_as_json(each, explainer) for each in verification.results],
    }


def _result_as_json(result: Result, explainer: Explainer) -> dict[str, object]:
    explain = explainer.explain if result.status == FAILED else explainer.place
    explanation = explain(result.error)
    place = None
    if explanation.frame:
        place = {**vars(explanation.frame), "in_backend": explanation.is_in_the_backend}
    return {
        "name": result.name,
        "status": result.status,
        "message": result.account,
        "seconds": round(result.seconds, 1),
        "wrong_token": result.wrong_token and dataclasses.asdict(result.wrong_token),
        "place": place,
        "findings": [finding_as_json(explainer.checker.index, e) for e in explanation.findings],
    }


def details(scenario: dict[str, Any]) -> Iterator[str]:
    """The lines below a failure's message."""
    if place := scenario["place"]:
        whose = "" if place["in_backend"] else ", outside the backend"
        yield f"at:    {place['path']}:{place['line']}, in {place['function']}{whose}"
        if place["source"]:
            yield f"       {place['source']}"
    for finding in scenario["findings"]:
        is_there = place and (place["path"], place["line"]) == (finding["path"], finding["line"])
        where = "" if is_there else f"{finding['path']}:{finding['line']}: "
        yield f"check: {where}{finding['severity']}[{finding['code']}] {finding['message']}"
        if finding["remedy"]:
            yield f"fix:   {finding['remedy']}"


def show(report: dict[str, Any], *, has_logs: bool) -> None:
    print_line(
        f"vLLM {report['vllm'] or 'of an unknown version'}",
        f", {report['platform']}" if report["platform"] else "",
        f", {report['model']} in {report['dtype']}, tolerance {report['tolerance']:g}",
    )
    print_line()
    told = []
    for each in report["scenarios"]:
        status = (f"{each['status']:<9}", STYLES[each["status"]])
        print_line(status, (f"{each['name']:<19}", "bold"), each["message"])
        lines = list(details(each)) if each["status"] == FAILED else []
        if lines not in told:  # one fault often fails several scenarios
            told.append(lines)
            for line in lines:
                print_line(f"{'':<9}{line}")
    counts = Counter(each["status"] for each in report["scenarios"])
    print_line()
    print_line(f"{counts[PASSED]} passed, {counts[FAILED]} failed and {counts[REFUSED]} refused.")
    if report["platform"] is None:
        print_line("`vllm-compat doctor` shows why a plugin doesn't load.")
    if not report["passed"] and not has_logs:
        print_line("--logs FOLDER keeps each engine's log.")
