"""The whole report of `doctor`: what is installed, and what `check` finds in the plugins."""

from pathlib import Path
from typing import Any

from ..._core.errors import CompatError
from ..base.feedback import Progress
from ..check.report.as_json import finding_as_json
from ..installed.findings import InstalledChecker
from .examine import examine


def diagnosed(progress: Progress) -> dict[str, Any]:
    report = examine()
    report["packages"] = _checked_packages(report, progress)
    return report


def is_failure(report: dict[str, Any]) -> bool:
    has_failures = any(
        each["state"] == "failed" for each in (*report["plugins"], *report["classes"])
    )
    has_errors = any(each["errors"] for each in report["packages"])
    return bool(report["vllm"]["import_error"]) or has_failures or has_errors


def _checked_packages(report: dict[str, Any], progress: Progress) -> list[dict[str, Any]]:
    paths = [e["package"] for e in report["plugins"] if e["package"] and not e["filtered_out"]]
    if not paths or not report["vllm"]["path"]:
        return []
    packages = []
    try:
        checker = InstalledChecker(progress)
        for path in dict.fromkeys(paths):
            findings = [finding_as_json(checker.index, e) for e in checker.findings(Path(path))]
            errors = sum(each["severity"] == "error" for each in findings)
            counts = {"errors": errors, "warnings": len(findings) - errors}
            packages.append({"path": path, **counts, "findings": findings})
    except CompatError as error:  # the rest of the report is still of use
        report["vllm"]["notes"].append(f"The plugins' code wasn't checked: {error}")
    return packages
