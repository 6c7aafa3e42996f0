"""Port sendnn-inference with this library's commands, and verify it on five releases.

It passes if the port passes every scenario that the unchanged backend passes on its own release.
"""

import argparse
import difflib
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from downstream_edits import EDITS
from vllm_compat._tools.cli.reports.table import show_table
from vllm_compat._tools.index.fetch.choosing import chosen_releases, load_index
from vllm_compat._tools.matrix.running import LeanEnvironment
from vllm_compat._tools.project.environments import environments
from vllm_compat._tools.verify.records import PASSED
from vllm_compat._tools.verify.stored import Column

ROOT = Path(__file__).parents[1]
BACKEND, PACKAGE = "sendnn-inference==2.6.3", "sendnn_inference"
ITS_MODEL_CODE = ("ibm-fms==1.13.1", "fms-model-optimizer==0.8.7")
ITS_RELEASE = "0.27.1"
RELEASES = "0.20.0,0.23.0,0.27.1,0.34.0,0.35.0"
DELETED = (
    "vllm.v1.sample.sampler",
    "vllm.v1.sample.logits_processor",
    "vllm.v1.sample.logits_processor.state",
    "vllm.v1.sample.metadata",
    "vllm.v1.sample.ops.topk_topp_sampler:TopKTopPSampler",
    "vllm.v1.structured_output.utils:apply_grammar_bitmask",
)
ON_A_CPU = {
    "SENDNN_INFERENCE_DYNAMO_BACKEND": "eager",
    "SENDNN_INFERENCE_SIMPLE_COMPILE_BACKEND": "eager",
    "SENDNN_INFERENCE_NUM_CPUS": "1",
}
MOST_LINES_BY_HAND = 20
SIGNS_OF_A_VERSION_CHECK = ("vllm_version", "__version__", "Gate.vllm")


def download(folder: Path) -> None:
    """The unpacked wheel holds its entry points, so on the path it counts as installed."""
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    subprocess.run([*pip, "--ignore-requires-python", BACKEND], cwd=folder.parent, check=True)
    with zipfile.ZipFile(next(folder.parent.glob("*.whl"))) as wheel:
        wheel.extractall(folder)


def lines_of(folder: Path) -> dict[Path, list[str]]:
    files = sorted(folder.rglob("*.py"))
    return {path.relative_to(folder): path.read_text("utf-8").splitlines() for path in files}


def num_changed(before: dict[Path, list[str]], after: dict[Path, list[str]]) -> int:
    """Lines that were added, removed or rewritten, in the files that were there before."""
    count = 0
    for path, old in before.items():
        for kind, *ends in difflib.SequenceMatcher(None, old, after[path], False).get_opcodes():
            if kind != "equal":
                count += max(ends[1] - ends[0], ends[3] - ends[2])
    return count


def num_version_checks(files: dict[Path, list[str]]) -> int:
    lines = (line for each in files.values() for line in each)
    return sum(sign in line for line in lines for sign in SIGNS_OF_A_VERSION_CHECK)


def port(folder: Path) -> None:
    def command(*words: str) -> int:
        arguments = [sys.executable, "-m", "vllm_compat", *words, "--vllm", RELEASES]
        return subprocess.run(arguments, cwd=folder).returncode

    original, into = lines_of(folder), f"{PACKAGE}/_vllm"
    if command("vendor", *DELETED, "--from", ITS_RELEASE, "--into", into, "--unsafe-fixes"):
        sys.exit("vendor left an error in its copies.")
    command("check", PACKAGE, "--fix", "--unsafe-fixes")
    fixed = lines_of(folder)
    for edit in EDITS:
        edit.apply(folder / PACKAGE)
    ported = lines_of(folder)

    by_hand = num_changed(fixed, ported)
    copied = sum(len(lines) for path, lines in fixed.items() if path not in original)
    print(f"Lines: {copied} vendored, {num_changed(original, fixed)} fixed, {by_hand} by hand.")
    if by_hand > MOST_LINES_BY_HAND:
        sys.exit(f"More than {MOST_LINES_BY_HAND} lines are edited by hand.")
    if num_version_checks(ported) > num_version_checks(original):
        sys.exit("The port has gained a version check.")
    if command("check", PACKAGE):
        sys.exit("The port still has an error.")


def verified(lean: LeanEnvironment, tree: Path, report: Path, scenarios: list[str]) -> Column:
    arguments = ["--scenario", ",".join(scenarios)] if scenarios else []
    return lean.verify(report, arguments, {**ON_A_CPU, "PYTHONPATH": str(tree)})


def main(folder: Path) -> int:
    unchanged, ported = folder / "unchanged", folder / "ported"
    download(unchanged)
    shutil.copytree(unchanged, ported)
    port(ported)

    index = load_index(tell=print)
    each_release = environments(index, chosen_releases(index, RELEASES))
    wanted: list[str] = []
    columns = []
    for environment in sorted(each_release, key=lambda each: each.release != ITS_RELEASE):
        lean = LeanEnvironment(environment, folder / "environment")
        model_code = ["uv", "pip", "install", "--quiet", "--no-deps", *ITS_MODEL_CODE]
        if not lean.build(["-e", str(ROOT)]) or lean.run(model_code):
            sys.exit(f"The environment of vLLM {environment.release} couldn't be built.")
        if environment.release == ITS_RELEASE:
            own = verified(lean, unchanged, folder / "unchanged.json", [])
            wanted = [name for name, cell in own.cells.items() if cell.status == PASSED]
            if "basic" not in wanted:
                sys.exit("The unchanged backend doesn't run on its own release.")
        columns.append(verified(lean, ported, folder / f"{environment.release}.json", wanted))

    print(f"\nThe port, in the scenarios that the unchanged backend passes on {ITS_RELEASE}:\n")
    show_table(columns, "text")
    passed = [[n for n, cell in each.cells.items() if cell.status == PASSED] for each in columns]
    return int(any(each != wanted for each in passed))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="work in this new folder")
    kept = parser.parse_args().keep
    os.environ.pop("VLLM_PLUGINS", None)
    if kept is not None:
        kept.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(kept or temporary).absolute()))
