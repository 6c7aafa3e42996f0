"""Run the tests, and make an item of each file in which some fail."""

import re
import shlex
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from .items import Item, some

# A line of the summary that `pytest -ra` prints.
_FAILURE = re.compile(r"(?:FAILED|ERROR) (?P<file>tests/\S+?\.py)(?:::(?P<test>[^\s\[]+))?")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def failures(command: Sequence[str], root: Path) -> list[Item]:
    """The command runs pytest, and passes on what follows `--`. Its output is shown as it comes."""
    failed = defaultdict(list)
    with subprocess.Popen(
        command, cwd=root, stdout=subprocess.PIPE, encoding="utf-8", errors="replace"
    ) as run:
        for line in run.stdout or ():
            print(line, end="", flush=True)
            if found := _FAILURE.match(_COLOUR.sub("", line)):
                failed[found["file"]].append(found["test"] or "its collection")
    if run.returncode and not failed:
        text = f"The run ended with status {run.returncode}, and named no failing test"
        return [Item(text, shlex.join(command))]
    return [
        Item(f"{len(tests)} in {file}: {some(tests)}", shlex.join([*command, "--", file]))
        for file, tests in failed.items()
    ]
