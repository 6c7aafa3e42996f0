"""`vllm-compat doctor`."""

import argparse

from ..._shims.registry import SHIMS
from .options import AddParser
from .output import add_format_option, print_json, print_line

_STYLES = {"native": "green", "bridged": "cyan", "unavailable": "yellow"}


def add_parser(add: AddParser) -> None:
    parser = add("doctor", help="the installed vLLM, its plugins and the shims, for a bug report")
    add_format_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from ..doctor.examine import examine

    report = examine()
    vllm = report["vllm"]
    if options.format == "json":
        print_json(report)
        return int(bool(vllm["import_error"]))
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
        note = ("  filtered out by VLLM_PLUGINS" * each["filtered_out"], "yellow")
        print_line(f"  {each['group']}: {each['name']} = {each['target']}", note)
    print_line()
    print_line(("Shims", "bold"), "" if vllm["platform"] else ": unavailable until vLLM imports")
    for each in report["shims"] if vllm["platform"] else ():
        state = (f"{each['state']:<13}", _STYLES[each["state"]])
        print_line(f"  {SHIMS[each['name']].title:<28}", state, each["found"])
    return int(bool(vllm["import_error"]))
