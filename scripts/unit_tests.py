"""Run the unit tests, and hold the branch coverage of the checker and of the index.

With arguments, which are pytest's, it measures nothing: a part of the tests can't reach the floor.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

FLOOR_PERCENT = 95
PACKAGES = ("compat/vllm_compat/_tools/check", "compat/vllm_compat/_tools/index")


def main(folder: Path) -> int:
    coverage, data = [sys.executable, "-m", "coverage"], f"--data-file={folder / 'data'}"
    measure = [*coverage, "run", data, "--branch", f"--source={','.join(PACKAGES)}"]
    if status := subprocess.call([*measure, "-m", "pytest", "tests/unit"]):
        return status
    for package in PACKAGES:
        include, report = f"--include={package}/*", folder / "report.json"
        # coverage's own --fail-under would let the statements make up for the branches.
        subprocess.check_call([*coverage, "json", "--quiet", data, include, "-o", report])
        totals = json.loads(report.read_text("utf-8"))["totals"]
        percent = 100 * totals["covered_branches"] / totals["num_branches"]
        print(f"{package}: {percent:.1f}% of {totals['num_branches']} branches", flush=True)
        if percent < FLOOR_PERCENT:
            subprocess.check_call([*coverage, "report", data, include, "-m", "--skip-covered"])
            print(f"That is below the floor of {FLOOR_PERCENT}%.", flush=True)
            status = 1
    return status


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit(subprocess.call([sys.executable, "-m", "pytest", *sys.argv[1:]]))
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
