"""Reports that `verify --report` has written, read back to be summed."""

import json
from dataclasses import dataclass
from pathlib import Path

from ..._core.errors import UsageError

FORMAT = 1


@dataclass(frozen=True)
class Cell:
    status: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Column:
    """What one release came to."""

    release: str
    cells: dict[str, Cell]
    """By scenario. Empty if the run didn't get that far."""
    is_passed: bool
    problem: str = ""


def read_report(path: Path) -> Column:
    data = path.read_bytes()
    if not data:  # as `verify` leaves it until it ends
        return Column(release=path.stem, cells={}, is_passed=False, problem="verify didn't finish.")
    try:
        report = json.loads(data)
        if report["format"] > FORMAT:
            raise UsageError(f"{path} has format {report['format']}. Upgrade vllm-compat.")
        cells = {
            str(each["name"]): Cell(str(each["status"]), str(each["message"]))
            for each in report["scenarios"]
        }
        release = str(report["vllm"] or path.stem)
        return Column(release=release, cells=cells, is_passed=report["passed"] is True)
    except UsageError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError):
        raise UsageError(f"{path} is not a report of `vllm-compat verify`.") from None
