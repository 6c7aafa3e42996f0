"""The places that name the newest release, and the jobs that are left once the code is right."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from packaging.version import Version

from vllm_compat._tools.base.writing import write_atomically
from vllm_compat._tools.project.environments import Environment

from .items import Item

WHEEL_LIMIT = 8_800_000

_RELEASE = r"(?P<release>\d+(?:\.\d+)+)"
# The named groups are rewritten.
MENTIONS = (
    ("README.md", rf"every\s+release\s+from\s+0\.11\.0\s+to\s+{_RELEASE}"),
    ("docs/developers/index.md", rf"release\s+from\s+0\.10\.1\.1\s+to\s+{_RELEASE}"),
    ("docs/developers/README.md", rf"\| `vllm-0\.11\.0`, [^|]*`-{_RELEASE}` \|"),
    ("docs/developers/README.md", rf"\| `full` \| `tests/vllm` on {_RELEASE}"),
    ("pyproject.toml", rf'    "vllm-{_RELEASE}",\n    "(?!vllm-)'),
    ("pyproject.toml", rf'RELEASE = "{_RELEASE}", CUTOFF = "(?P<cutoff>[\d-]+)", THOROUGH'),
    ("tests/vllm/support/releases.py", r'IS_THOROUGH = .*">=(?P<series>[\d.]+)"'),
)


def name_as_newest(root: Path, newest: Environment) -> list[Item]:
    """Rewrite each mention, and give those that are no longer there."""
    series = "{}.{}".format(*Version(newest.release).release)
    values = {"release": newest.release, "cutoff": newest.cutoff, "series": series}
    missing = []
    for name, pattern in MENTIONS:
        text = (root / name).read_text(encoding="utf-8")
        found = re.search(pattern, text)
        if found is None:
            item = f"{name} no longer names the newest release where it did: `{pattern}`"
            missing.append(Item(item, "$EDITOR scripts/release_day/chores.py"))
            continue
        for group in sorted(found.groupdict(), key=found.start, reverse=True):
            text = text[: found.start(group)] + values[group] + text[found.end(group) :]
        write_atomically(root / name, text.encode())
    return missing


def wheel_size(root: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        build = ["pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, str(root)]
        subprocess.run([sys.executable, "-m", *build], check=True)
        return next(Path(folder).glob("*.whl")).stat().st_size


def oversized(size: int) -> Iterator[Item]:
    if size > WHEEL_LIMIT:
        yield Item(
            f"The wheel has {size / 1e6:.2f} MB, and its limit is {WHEEL_LIMIT / 1e6:g} MB. Raise "
            "WHEEL_LIMIT in scripts/release_day/chores.py, or seal the index, which saves part of "
            "the release's own file but adds the whole index to the history",
            "python scripts/seal_index.py",
        )


def unrecorded(root: Path, previous: str, release: str) -> Iterator[Item]:
    if release not in json.loads((root / "scripts/release_results.json").read_bytes()):
        yield Item(
            f"The table of supported releases lacks {release}. Add it once the tests pass",
            f"python scripts/every_minor.py {release}",
        )
    if f"vLLM {release} is supported" not in (root / "CHANGELOG.md").read_text(encoding="utf-8"):
        series = r"{}\.{}".format(*Version(previous).release)
        yield Item(
            f'The changelog lacks "vLLM {release} is supported". The manual\'s samples and figures '
            f"may still end at {previous}",
            f"git grep -nE '(to|and) {series}' README.md docs",
        )
