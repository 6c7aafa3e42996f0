"""Run the real-vLLM tests on the last patch of each minor, or on the releases given.

Each result goes into release_results.json, from which the table in docs/support.md is written.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from packaging.version import Version

from vllm_compat._shims.registry import SHIMS
from vllm_compat._tools.index import store
from vllm_compat._tools.index.index import Index
from vllm_compat._tools.matrix.environments import last_patches

ROOT = Path(__file__).parents[1]
RESULTS = Path(__file__).with_name("release_results.json")
PAGE = ROOT / "docs/support.md"
MARK = "<!-- generated from scripts/release_results.json -->\n"


def test_command(release: str, folder: Path, environments: Path | None) -> list[str]:
    if environments is not None:
        return [str(environments / release / "bin/python"), "-m", "pytest"]
    return [sys.executable, "run_tox.py", "--workdir", str(folder), "-e", "release", "--"]


def run(release: str, folder: Path, environments: Path | None) -> dict[str, Any]:
    report, states = folder / "junit.xml", folder / "shims.json"
    settings = {"RELEASE": release, "SHIM_REPORT": str(states)}
    if environments is not None:  # tox sets it for its own
        settings["VLLM_CACHE_ROOT"] = str(environments / release / "vllm-cache")
    subprocess.run(
        [*test_command(release, folder, environments), "tests/vllm", f"--junitxml={report}"],
        cwd=ROOT,
        env={**os.environ, **settings},
    )
    cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
    failed = [case.attrib["name"] for case in cases if len(case)]
    shims = json.loads(states.read_text(encoding="utf-8")) if states.exists() else {}
    return {"passed": len(cases) - len(failed), "failed": failed, "shims": shims}


def page() -> str:
    results = json.loads(RESULTS.read_text(encoding="utf-8"))
    rows = [["", *results], ["---"] * (len(results) + 1)]
    for name, shim in SHIMS.items():
        states = (result["shims"].get(name, "?") for result in results.values())
        rows.append([f"`{shim.title}`", *(state[0].upper() for state in states)])
    rows.append(["Tests passed", *(str(result["passed"]) for result in results.values())])
    rows.append(["Tests failed", *(str(len(result["failed"])) for result in results.values())])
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
    options = parser.parse_args()
    index = Index.load(store.BUNDLED)
    is_green = True
    for release in options.releases or index.names(last_patches(index, index.everywhere)):
        folder = Path(tempfile.mkdtemp())
        try:
            result = run(release, folder, options.environments)
        finally:
            shutil.rmtree(folder)  # 2.5 GB each
        results = json.loads(RESULTS.read_text(encoding="utf-8")) | {release: result}
        ordered = {name: results[name] for name in sorted(results, key=Version)}
        lines = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in ordered.items())
        RESULTS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
        PAGE.write_text(page(), encoding="utf-8")
        is_green &= result["passed"] > 0 and not result["failed"]
    return int(not is_green)


if __name__ == "__main__":
    sys.exit(main())
