"""Hold the branch coverage of what a serving process loads, over the unit and the vLLM tests.

It reads what the latest run of each of those default environments left in tox's folder.
"""

import os
import sys
from pathlib import Path

from coverage_floor import Floor, is_held
from tox_matrix import pinned_releases

FLOOR = Floor("The serving half", 85, ["**/*.py"], ["_tools/**/*.py", "conformance.py"])

if __name__ == "__main__":
    names = ["unit"]
    for kind in ("vllm", "shapes"):
        names += [f"{kind}-{release}" for release in pinned_releases(kind)]
    files = {name: Path(os.environ["TOX_WORK_DIR"], name, "tmp/branches") for name in names}
    if missing := [name for name, path in files.items() if not path.exists()]:
        sys.exit(f"Run these environments first: {', '.join(missing)}.")
    sys.exit(int(not is_held(FLOOR, list(files.values()))))
