"""Hold the branch coverage of what a serving process loads, over the unit and the vLLM tests.

It reads what the latest runs of `unit`, and of the oldest and the newest release, left with tox.
"""

import os
import sys
from pathlib import Path

from coverage_floor import Floor, is_held
from tox_matrix import pinned_releases

FLOOR = Floor("The serving half", 85, ["**/*.py"], ["_tools/**/*.py", "conformance.py"])

if __name__ == "__main__":
    oldest, *_, newest = pinned_releases()
    names = ["unit", f"vllm-{oldest}", f"vllm-{newest}"]
    files = {name: Path(os.environ["TOX_WORK_DIR"], name, "tmp/branches") for name in names}
    if missing := [name for name, path in files.items() if not path.exists()]:
        sys.exit(f"Run these environments first: {', '.join(missing)}.")
    sys.exit(int(not is_held(FLOOR, list(files.values()))))
