"""The report of `verify`. The text is made from the JSON, so that a stored report can be shown."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ...verify.records import FAILED, PASSED, REFUSED
from ..output import print_line
from .table import STYLES
from .watched import show_differences, show_required, show_whose_code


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


def _may_be_a_processors_fault(report: dict[str, Any]) -> bool:
    has_one = any(each["group"] == "vllm.logits_processors" for each in report["plugins"])
    return has_one and report["scenarios"][0]["wrong_token"] is not None


def show(report: dict[str, Any], *, has_logs: bool, is_recording: bool) -> None:
    print_line(
        f"vLLM {report['vllm'] or 'of an unknown version'}",
        f", {report['platform']}" if report["platform"] else "",
        f", {report['model']} in {report['dtype']}, tolerance {report['tolerance']:g}",
    )
    show_whose_code(report)
    print_line()
    told = []
    for each in report["scenarios"]:
        status = (f"{each['status']:<9}", STYLES[each["status"]])
        message, *rest = each["message"].split("\n")
        print_line(status, (f"{each['name']:<19}", "bold"), message)
        for line in rest:
            print_line(f"{'':<9}{line}")
        lines = list(details(each)) if each["status"] == FAILED else []
        if lines not in told:  # one fault often fails several scenarios
            told.append(lines)
            for line in lines:
                print_line(f"{'':<9}{line}")
    show_required(report)
    show_differences(report)
    counts = Counter(each["status"] for each in report["scenarios"])
    counts[FAILED] += sum(not each["passed"] for each in report["required"])
    print_line()
    print_line(f"{counts[PASSED]} passed, {counts[FAILED]} failed and {counts[REFUSED]} refused.")
    if _may_be_a_processors_fault(report):
        print_line(
            "A logits processor must leave plain requests alone. Give it a switch in extra_args, "
            "and list that in the key requests."
        )
    if report["reference"] == "own" and report["platform"]:
        print_line("The model's own plain forward pass judged its outputs.")
    if report["against"]:
        print_line(f"It was held to the record from vLLM {report['against']}.")
    if report["record"]:
        print_line("The run was recorded.")
    elif is_recording:
        print_line("Nothing was recorded, since the run failed. --skip leaves a scenario out.")
    if report["platform"] is None:
        print_line("`vllm-compat doctor` shows why a plugin doesn't load.")
    if not report["passed"] and not has_logs:
        print_line("--logs FOLDER keeps each engine's log.")
