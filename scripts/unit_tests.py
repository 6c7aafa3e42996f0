"""Run the unit tests, and hold the branch coverage of the checker and of the index.

With arguments, which are pytest's, it measures nothing: a part of the tests can't reach the floor.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from coverage_floor import LIBRARY, Floor, is_held

FLOORS = (
    Floor("The checker", 95, ["_tools/check/**/*.py", "_tools/project/*.py"], []),
    Floor("The index", 95, ["_tools/index/**/*.py"], []),
)


def main(data_file: Path) -> int:
    measure = ["coverage", "run", f"--data-file={data_file}", "--branch", f"--source={LIBRARY}"]
    if status := subprocess.call([sys.executable, "-m", *measure, "-m", "pytest", "tests/unit"]):
        return status
    held = [is_held(floor, [data_file]) for floor in FLOORS]
    return int(not all(held))


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit(subprocess.call([sys.executable, "-m", "pytest", *sys.argv[1:]]))
    with tempfile.TemporaryDirectory() as scratch:
        # Under tox the data stays, for serving_coverage.py.
        environment = os.getenv("TOX_ENV_DIR")
        sys.exit(main(Path(f"{environment}/tmp" if environment else scratch, "branches")))
