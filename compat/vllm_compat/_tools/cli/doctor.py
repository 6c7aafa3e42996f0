"""`vllm-compat doctor`."""

import argparse
from pathlib import Path
from typing import Any

from ..._core.errors import CompatError
from ..._shims.registry import SHIMS
from .options import AddParser
from .output import add_format_option, print_json, print_line, show_progress

_STYLES = {"native": "green", "bridged": "cyan", "unavailable": "yellow"}
_NOTES = {
    "loaded": "",
    "not_reached": "",
    "filtered_out": "  filtered out by VLLM_PLUGINS",
    "inactive": "  offers no platform on this machine",
    "failed": "  failed",
}
_MOST_ERRORS = 5


def add_parser(add: AddParser) -> None:
    parser = add("doctor", help="the installed vLLM, why a plugin doesn't load, and the shims")
    add_format_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from ..doctor.examine import examine

    report = examine()
    report["packages"] = _checked_packages(report)
    if options.format == "json":
        print_json(report)
    else:
        _show(report)
    has_failures = any(
        each["state"] == "failed" for each in (*report["plugins"], *report["classes"])
    )
    has_errors = any(each["errors"] for each in report["packages"])
    return int(bool(report["vllm"]["import_error"]) or has_failures or has_errors)


def _checked_packages(report: dict[str, Any]) -> list[dict[str, Any]]:
    from ..installed.findings import InstalledChecker
    from .reports.json import finding_as_json

    paths = [e["package"] for e in report["plugins"] if e["package"] and not e["filtered_out"]]
    if not paths or not report["vllm"]["path"]:
        return []
    packages = []
    try:
        checker = InstalledChecker(show_progress)
        for path in dict.fromkeys(paths):
            findings = [finding_as_json(checker.index, e) for e in checker.findings(Path(path))]
            errors = sum(each["severity"] == "error" for each in findings)
            counts = {"errors": errors, "warnings": len(findings) - errors}
            packages.append({"path": path, **counts, "findings": findings})
    except CompatError as error:  # the rest of the report is still of use
        report["vllm"]["notes"].append(f"The plugins' code wasn't checked: {error}")
    return packages


def _show(report: dict[str, Any]) -> None:
    vllm = report["vllm"]
    version = vllm["version"] and f"{vllm['version']}, from {vllm['version_source']}"
    facts = [
        ("vllm-compat", report["vllm_compat"]),
        ("Python", report["python"]),
        ("vLLM", version or ("version unknown" if vllm["path"] else None)),
        ("Path", vllm["path"]),
        ("Platform", vllm["platform"]),
        ("Problem", vllm["import_error"]),
        *(("Note", note) for note in vllm["notes"]),
    ]
    for title, text in facts:
        if text:
            print_line((f"{title:<13}", "bold"), text)
    print_line()
    print_line(("Plugins", "bold"), "" if report["plugins"] else ": none")
    for each in report["plugins"]:
        note = (_NOTES[each["state"]], "bold red" if each["error"] else "yellow")
        print_line(f"  {each['group']}: {each['name']} = {each['target']}", note)
        if each["error"]:
            print_line(f"    {each['error']}")
    if report["classes"]:
        print_line()
        print_line(("Classes that the platform names", "bold"))
    for each in report["classes"]:
        _show_class(each)
    if report["packages"]:
        print_line()
        print_line(("Their code, checked against this vLLM", "bold"))
    for each in report["packages"]:
        _show_package(each)
    print_line()
    print_line(("Shims", "bold"), "" if vllm["platform"] else ": unavailable until vLLM imports")
    for each in report["shims"] if vllm["platform"] else ():
        state = (f"{each['state']:<13}", _STYLES[each["state"]])
        print_line(f"  {SHIMS[each['name']].title:<28}", state, each["found"])
        if each["unlisted"]:
            names = ", ".join(each["unlisted"])
            print_line((f"    It doesn't know {names}, and raises if one is used.", "yellow"))


def _show_class(row: dict[str, Any]) -> None:
    title = f"  {row['role']}: {row['name']}" if row["name"] else f"  {row['role']}"
    if row["state"] == "failed":
        print_line(title, ("  failed", "bold red"))
    elif row["state"] == "loaded":
        print_line(title)
    elif row["name"]:
        print_line(title, ("  doesn't load, but wasn't seen to be chosen here", "yellow"))
    else:
        print_line(title, ("  gave no full answer for a made-up model", "yellow"))
    if row["error"]:
        print_line(f"    {row['error']}")


def _show_package(package: dict[str, Any]) -> None:
    from ..check.run.report import plural

    counts = f"{plural(package['errors'], 'error')} and {plural(package['warnings'], 'warning')}"
    print_line(f"  {package['path']}: ", (counts, "bold red" if package["errors"] else ""))
    errors = [each for each in package["findings"] if each["severity"] == "error"]
    for each in errors[:_MOST_ERRORS]:
        print_line(f"    {each['path']}:{each['line']}: {each['message']}")
    if errors:
        print_line("    `vllm-compat check` on that path lists them all, with what mends each.")
