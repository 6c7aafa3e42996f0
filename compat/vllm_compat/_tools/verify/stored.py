"""Reports that `verify --report` has written, read back to be summed."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..._core.errors import UsageError

FORMAT = 1


@dataclass(frozen=True)
class Cell:
    status: str
    message: str
    place: str = ""
    """The file and line of a crash."""


@dataclass(frozen=True)
class Difference:
    """Between a run and the record that it was held to."""

    place: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Column:
    """What one release came to."""

    release: str
    cells: dict[str, Cell]
    """By scenario. Empty if the run didn't get that far."""
    is_passed: bool
    problem: str = ""
    is_installed: bool = True
    against: str | None = None
    """The release of the record that it was held to."""
    differences: tuple[Difference, ...] = ()
    served: dict[str, list[str]] = field(default_factory=dict)
    """The classes, by their role."""


def write_problem(path: Path, release: str, problem: str, *, is_installed: bool = True) -> None:
    """The report of a release on which `verify` never started."""
    report = {
        "format": FORMAT,
        "vllm": release,
        "passed": False,
        "scenarios": [],
        "problem": problem,
        "installed": is_installed,
    }
    path.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")


def add_problem(path: Path, problem: str) -> None:
    """Its release then fails, whatever became of the scenarios."""
    report = {**json.loads(path.read_bytes()), "passed": False, "problem": problem}
    path.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")


def read_report(path: Path) -> Column:
    data = path.read_bytes()
    if not data:  # as `verify` leaves it until it ends
        return Column(release=path.stem, cells={}, is_passed=False, problem="verify didn't finish.")
    try:
        report = json.loads(data)
        if report["format"] > FORMAT:
            raise UsageError(f"{path} has format {report['format']}. Upgrade vllm-compat.")
        return _column(report, path.stem)
    except UsageError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise UsageError(f"{path} is not a report of `vllm-compat verify`.") from None


def _column(report: dict[str, Any], default_release: str) -> Column:
    """Reports of earlier versions of this library lack the keys that are read with `get`."""
    cells = {
        str(each["name"]): Cell(
            str(each["status"]), str(each["message"]), _place(each.get("place"))
        )
        for each in report["scenarios"]
    }
    differences = report.get("differences") or ()
    idle = [_idle_plugin(each) for each in report.get("required", ()) if not each["passed"]]
    return Column(
        release=str(report["vllm"] or default_release),
        cells=cells,
        is_passed=report["passed"] is True,
        problem=" ".join(filter(None, [str(report.get("problem", "")), *idle])),
        is_installed=report.get("installed") is not False,
        against=str(report["against"]) if report.get("against") else None,
        differences=tuple(Difference(_place(each), str(each["message"])) for each in differences),
        served=dict(report.get("served", {})),
    )


def _idle_plugin(verdict: dict[str, Any]) -> str:
    account, place = f"The plugin {verdict['name']}: {verdict['message']}", _place(verdict["place"])
    return f"{account} (at {place})" if place else account


def _place(entry: dict[str, Any] | None) -> str:
    if not entry or not entry["path"]:
        return ""
    return f"{entry['path']}:{entry['line']}" if entry["line"] else str(entry["path"])
