"""The report of `doctor`, as text."""

from typing import Any

from ...._shims.registry import SHIMS
from ...check.run.report import plural
from ..output import print_line

_STYLES = {"native": "green", "bridged": "cyan", "unavailable": "yellow"}
_NOTES = {
    "loaded": "",
    "not_reached": "",
    "filtered_out": "  filtered out by VLLM_PLUGINS",
    "inactive": "  offers no platform on this machine",
    "failed": "  failed",
}
_MOST_ERRORS = 5


def show(report: dict[str, Any]) -> None:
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
    counts = f"{plural(package['errors'], 'error')} and {plural(package['warnings'], 'warning')}"
    print_line(f"  {package['path']}: ", (counts, "bold red" if package["errors"] else ""))
    errors = [each for each in package["findings"] if each["severity"] == "error"]
    for each in errors[:_MOST_ERRORS]:
        print_line(f"    {each['path']}:{each['line']}: {each['message']}")
    if errors:
        print_line("    `vllm-compat check` on that path lists them all, with what mends each.")
