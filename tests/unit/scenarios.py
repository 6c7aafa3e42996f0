"""Scenarios: a plugin and the made-up vLLM that it meets, written in one file.

The file starts as `plugin.py`. These comments direct the rest:

- `# file: PATH [RANGE]` starts another file. One under `vllm/` belongs to the releases 1.0, 2.0
  and 3.0, or to those in the range. It is added to that file of `check/made_up_vllm.txt`.
- `# vLLM RANGE` at the end of a line keeps the line, and the block that it opens, to that range.
- `# run: ARGUMENTS` is a command line. There may be several.
"""

import math
import re
import shlex
from pathlib import Path

from packaging.specifiers import SpecifierSet

from made_up import index_of
from vllm_compat._tools.index.storage import store

RELEASES = ("1.0", "2.0", "3.0")
COMMON_VLLM = Path(__file__).parent / "check/made_up_vllm.txt"
_FILE = re.compile(r"^# file: (\S+) ?(.*)\n", re.MULTILINE)
_RANGE = re.compile(r"  # vLLM (\S+)$")


class Scenario:
    def __init__(self, path):
        self.text = path.read_text("utf-8")
        self.commands = list(map(shlex.split, re.findall(r"^# run: (.*)", self.text, re.MULTILINE)))

    def own_files(self):
        """Unpadded, since a manifest's first line may matter. Comments alone make no plugin.py."""
        first = _FILE.split(self.text)[0]
        has_code = any(not line.startswith("#") for line in first.splitlines())
        files = {name: body for name, _, body, _ in _sections(self.text)}
        return {"plugin.py": first, **files} if has_code else files

    def write_plugin(self, folder):
        """Each file is padded, so that its lines have the numbers that they have here."""
        first = _FILE.split(self.text)[0]
        (folder / "plugin.py").write_text(first, "utf-8")
        for name, _, body, start in _sections(self.text):
            if not name.startswith("vllm/"):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text("\n" * start + body, "utf-8")

    def write_index(self, folder):
        index = index_of(*map(self._vllm, RELEASES))
        for release, stored in zip(RELEASES, index.stored, strict=True):
            store.write(stored, folder / f"{release}{store.SUFFIX}")

    def _vllm(self, release):
        return vllm_sources(release, COMMON_VLLM.read_text("utf-8"), self.text)


def vllm_sources(release, *texts):
    sources = {}
    for text in texts:
        for name, releases, body, _ in _sections(text):
            if name.startswith("vllm/") and release in SpecifierSet(releases):
                path = name.removeprefix("vllm/")
                sources[path] = sources.get(path, "") + _as_in(release, body)
    return sources


def _sections(text):
    for header in _FILE.finditer(text):
        body = _FILE.split(text[header.end() :])[0]
        yield header[1], header[2], body, text.count("\n", 0, header.end())


def _as_in(release, source):
    kept, dropped_depth = [], math.inf
    for line in filter(str.strip, source.splitlines()):
        depth = len(line) - len(line.lstrip())
        if depth > dropped_depth:
            continue
        mark = _RANGE.search(line)
        if mark and release not in SpecifierSet(mark[1]):
            dropped_depth = depth
        else:
            dropped_depth = math.inf
            kept.append(_RANGE.sub("", line) + "\n")
    return "".join(kept)
