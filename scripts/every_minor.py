"""Run the shims' probes and `verify` on the last patch of each minor, or on the releases given.

Each result goes into release_results.json, from which the table in docs/support.md is written.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from packaging.version import Version

from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index
from vllm_compat._tools.project.environments import last_patches
from vllm_compat._tools.verify.records import PASSED
from vllm_compat._tools.verify.stored import read_report

ROOT = Path(__file__).parents[1]
RESULTS = Path(__file__).with_name("release_results.json")
PAGE = ROOT / "docs/support.md"
MARK = "<!-- generated from scripts/release_results.json -->\n"


@dataclass(frozen=True)
class Result:
    shims: dict[str, str]
    """Each one's state. Empty if a probe disagrees with its spec."""
    scenarios: dict[str, str]

    @classmethod
    def read(cls, states: Path, report: Path) -> "Result":
        shims = json.loads(states.read_text(encoding="utf-8")) if states.exists() else {}
        cells = read_report(report).cells if report.exists() else {}
        return cls(shims, {name: cell.status for name, cell in cells.items()})

    @property
    def is_green(self) -> bool:
        return bool(self.shims) and set(self.scenarios.values()) == {PASSED}

    def cells(self) -> tuple[str, str]:
        statuses = list(self.scenarios.values())
        passed = f"{statuses.count(PASSED)} of {len(statuses)}" if statuses else "No report"
        return "Confirmed" if self.shims else "Not confirmed", passed


def run(release: str, folder: Path, environments: Path | None, tests: str) -> tuple[Result, bool]:
    """With whether the tests passed."""
    report, states = folder / "verify.json", folder / "shims.json"
    environment = environments / release if environments else folder / "release"
    python = str(environment / "bin/python")
    variables = {
        **os.environ,
        "RELEASE": release,
        "SHIM_REPORT": str(states),
        "VLLM_CACHE_ROOT": str(environment / "vllm-cache"),
    }
    tox = [sys.executable, "run_tox.py", "--workdir", str(folder), "-e", "release", "--"]
    pytest = [python, "-m", "pytest"] if environments else tox
    tested = subprocess.run([*pytest, tests], cwd=ROOT, env=variables)
    if os.path.exists(python):
        verify = [python, "-m", "vllm_compat", "verify", "--report", str(report)]
        subprocess.run(verify, cwd=ROOT, env=variables)
    return Result.read(states, report), tested.returncode == 0


def record(release: str, result: Result) -> None:
    results = json.loads(RESULTS.read_text(encoding="utf-8")) | {release: asdict(result)}
    lines = (f'"{name}": {json.dumps(results[name])}' for name in sorted(results, key=Version))
    RESULTS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    PAGE.write_text(page(), encoding="utf-8")


def page() -> str:
    stored = json.loads(RESULTS.read_text(encoding="utf-8"))
    releases: dict[tuple[str, str], list[str]] = {}
    for release, result in stored.items():
        releases.setdefault(Result(**result).cells(), []).append(release)
    rows = [["Releases", "The shims' probes", "Scenarios passed"], ["---"] * 3]
    rows += [[", ".join(names), *cells] for cells, names in releases.items()]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"{PAGE.read_text(encoding='utf-8').partition(MARK)[0]}{MARK}\n{table}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", nargs="*", metavar="RELEASE")
    parser.add_argument(
        "--environments",
        type=Path,
        metavar="FOLDER",
        help="use the virtual environments FOLDER/RELEASE, and build none",
    )
    parser.add_argument("--all-tests", action="store_true", help="run all of tests/vllm too")
    options = parser.parse_args()
    tests = "tests/vllm" if options.all_tests else "tests/vllm/test_specs.py"
    index = Index.load(store.BUNDLED)
    is_green = True
    for release in options.releases or index.names(last_patches(index, index.everywhere)):
        with tempfile.TemporaryDirectory() as folder:  # 2.5 GB each
            result, are_passed = run(release, Path(folder), options.environments, tests)
        record(release, result)
        is_green &= are_passed and result.is_green
    return int(not is_green)


if __name__ == "__main__":
    sys.exit(main())
