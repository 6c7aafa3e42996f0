"""Fetch a plugin, edit it, and count the lines."""

import difflib
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .project import TrialError

Lines = dict[Path, list[str]]
"""By file."""

_SIGNS_OF_A_VERSION_CHECK = ("vllm_version", "__version__", "Gate.vllm")


@dataclass(frozen=True)
class Edit:
    """One that a person makes."""

    path: str
    pattern: str
    replacement: str

    def apply(self, package: Path) -> None:
        file = package / self.path
        text, count = re.subn(self.pattern, self.replacement, file.read_text("utf-8"), flags=re.M)
        if count != 1:
            raise TrialError(f"{self.pattern} matches {count} times in {self.path}.")
        file.write_text(text, "utf-8")


def unpack(folder: Path, *requirements: str) -> None:
    """Their wheels, without their dependencies."""
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    with tempfile.TemporaryDirectory() as wheels:
        if subprocess.run([*pip, "--ignore-requires-python", *requirements], cwd=wheels).returncode:
            raise TrialError(f"{' and '.join(requirements)} couldn't be downloaded.")
        for path in Path(wheels).glob("*.whl"):
            with zipfile.ZipFile(path) as wheel:
                wheel.extractall(folder)


def run_command(tree: Path, releases: Sequence[str], *words: str) -> int:
    """One of this library's, for those releases."""
    arguments = [sys.executable, "-m", "vllm_compat", *words, "--vllm", ",".join(releases)]
    return subprocess.run(arguments, cwd=tree).returncode


def lines_of(tree: Path) -> Lines:
    files = sorted(tree.rglob("*.py"))
    return {path.relative_to(tree): path.read_text("utf-8").splitlines() for path in files}


def num_changed(before: Lines, after: Lines) -> int:
    """Lines that were added, removed or rewritten, in the files that were there before."""
    count = 0
    for path, old in before.items():
        for kind, *ends in difflib.SequenceMatcher(None, old, after[path], False).get_opcodes():
            if kind != "equal":
                count += max(ends[1] - ends[0], ends[3] - ends[2])
    return count


def _num_version_checks(files: Lines) -> int:
    lines = (line for each in files.values() for line in each)
    return sum(sign in line for line in lines for sign in _SIGNS_OF_A_VERSION_CHECK)


def finish_port(
    package: Path,
    releases: Sequence[str],
    *,
    original: Lines,
    edits: Sequence[Edit],
    most_by_hand: int,
) -> None:
    """Run `check --fix`, and make the edits that it leaves. `original` is the tree as it came."""
    tree = package.parent
    run_command(tree, releases, "check", package.name, "--fix", "--unsafe-fixes")
    fixed = lines_of(tree)
    for edit in edits:
        edit.apply(package)
    ported = lines_of(tree)

    by_hand = num_changed(fixed, ported)
    copied = sum(len(lines) for path, lines in fixed.items() if path not in original)
    counts = f"{copied} vendored, {num_changed(original, fixed)} fixed, {by_hand} by hand"
    print(f"Lines: {counts}.", flush=True)
    if by_hand > most_by_hand:
        raise TrialError(f"More than {most_by_hand} lines are edited by hand.")
    if _num_version_checks(ported) > _num_version_checks(original):
        raise TrialError("The port has gained a version check.")
    if run_command(tree, releases, "check", package.name):
        raise TrialError("The port still has an error.")
