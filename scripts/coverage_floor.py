"""Hold the branch coverage of a part of the library to a floor."""

import json
import tempfile
from pathlib import Path
from typing import NamedTuple

from coverage import Coverage

LIBRARY = Path(__file__).parents[1] / "compat/vllm_compat"


class Floor(NamedTuple):
    title: str
    percent: int
    include: list[str]
    omit: list[str]


def is_held(floor: Floor, data_files: list[Path]) -> bool:
    """It prints the figure, and below the floor the lines that are missed."""
    meter = Coverage(data_file=None, config_file=False, branch=True)
    meter.combine([str(path) for path in data_files], strict=True, keep=True)
    # By name, so that a file which no test imports counts too.
    included = {path for pattern in floor.include for path in LIBRARY.glob(pattern)}
    omitted = {path for pattern in floor.omit for path in LIBRARY.glob(pattern)}
    files = sorted(str(path) for path in included - omitted)
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        meter.json_report(files, outfile=str(report))
        totals = json.loads(report.read_text("utf-8"))["totals"]
    # coverage's own --fail-under would let the statements make up for the branches.
    percent: float = 100 * totals["covered_branches"] / totals["num_branches"]
    print(f"{floor.title}: {percent:.1f}% of {totals['num_branches']} branches", flush=True)
    if percent < floor.percent:
        meter.report(files, show_missing=True, skip_covered=True)
        print(f"That is below the floor of {floor.percent}%.", flush=True)
    return percent >= floor.percent
