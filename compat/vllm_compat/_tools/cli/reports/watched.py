"""The part of `verify`'s report that tells whose code ran, and what differs from the record."""

from typing import Any

from ...verify.records import FAILED, PASSED
from ..output import print_line
from .table import STYLES


def show_whose_code(report: dict[str, Any]) -> None:
    names = sorted({each["name"] for each in report["plugins"]})
    rows = {"plugins loaded": names or ["none"], **report["served"]}
    width = max(map(len, rows)) + 2
    for role, classes in rows.items():
        print_line(f"{role + ':':<{width}}{', '.join(classes)}")


def show_required(report: dict[str, Any]) -> None:
    for each in report["required"]:
        status = PASSED if each["passed"] else FAILED
        subject = f"plugin {each['name']} "
        print_line((f"{status:<9}", STYLES[status]), (f"{subject:<19}", "bold"), each["message"])
        if place := each["place"]:
            print_line(f"{'':<9}at:    {place['path']}:{place['line']}")


def show_differences(report: dict[str, Any]) -> None:
    if not report["differences"]:
        return
    print_line()
    print_line(f"What differs from the run on vLLM {report['against']}, which fails nothing:")
    for each in report["differences"]:
        print_line((f"{each['path']}:{each['line']}: ", "bold"), each["message"])
