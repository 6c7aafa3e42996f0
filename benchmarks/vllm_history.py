"""A git history that leads from one release's files to another's, a folder at a time.

vLLM's own repository is too large for a benchmark to download, so this stands in for it.
"""

import os
import posixpath
import subprocess
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from vllm_compat._tools.index.fetch.snapshots import Files

FIRST_PULL_REQUEST = 50000
_IDENTITY = "Benchmark <benchmark@example.invalid> 1700000000 +0000"


class Plant(NamedTuple):
    """A change that one commit makes besides its folders' own, and that later commits keep."""

    commit: int
    """Its number, from 1."""
    edits: Mapping[str, Callable[[str], str]]
    """By path. Each works on either release's text, and gets none for a file that is new."""


def build(
    folder: Path,
    old: Files,
    new: Files,
    *,
    tag: str,
    count: int = 200,
    plants: Sequence[Plant] = (),
) -> list[str]:
    """Make a checkout, and give its hashes: `old`, which gets the tag, and `count` commits more."""
    stream = [_commit("Start from a release", old), f"reset refs/tags/{tag}\nfrom :1\n".encode()]
    unplanted = dict(old)
    for number, paths in enumerate(_shares(old, new, count), 1):
        for path in paths:
            unplanted.pop(path, None)
        unplanted.update({path: new[path] for path in paths if path in new})
        planted = [path for each in plants if each.commit == number for path in each.edits]
        so_far = [each for each in plants if each.commit <= number]
        changes = {path: _edited(path, unplanted.get(path), so_far) for path in paths + planted}
        area = posixpath.dirname(paths[0]) if paths else "nothing"
        stream.append(_commit(f"[Core] Change {area} (#{FIRST_PULL_REQUEST + number})", changes))
    folder.mkdir(parents=True)
    git(folder, "init", "--quiet", "--initial-branch=main")
    git(folder, "fast-import", "--quiet", given=b"".join(stream))
    git(folder, "reset", "--quiet", "--hard")
    return git(folder, "rev-list", "--reverse", "main").split()


def git(folder: Path, *arguments: str, given: bytes = b"") -> str:
    variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    variables |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-C", str(folder), *arguments]
    done = subprocess.run(command, input=given, env=variables, stdout=subprocess.PIPE, check=True)
    return done.stdout.decode()


def _shares(old: Files, new: Files, count: int) -> list[list[str]]:
    """The paths that each commit changes. Neighbouring folders share one, if they are too many."""
    by_folder = defaultdict(list)
    for path in sorted(old.keys() | new.keys()):
        if old.get(path) != new.get(path):
            by_folder[posixpath.dirname(path)].append(path)
    shares: list[list[str]] = [[] for _ in range(count)]
    for place, name in enumerate(sorted(by_folder)):
        shares[place * count // len(by_folder)] += by_folder[name]
    return shares


def _edited(path: str, content: bytes | None, plants: Sequence[Plant]) -> bytes | None:
    for plant in sorted(plants, key=lambda each: each.commit):
        if path in plant.edits:
            content = plant.edits[path]((content or b"").decode()).encode()
    return content


def _commit(subject: str, changes: Mapping[str, bytes | None]) -> bytes:
    """As `git fast-import` reads it. None deletes a file."""
    header = f"commit refs/heads/main\nmark :1\ncommitter {_IDENTITY}\n"
    parts = [header.encode(), _data(subject.encode())]
    for path, content in changes.items():
        if content is None:
            parts.append(f"D {path}\n".encode())
        else:
            parts += [f"M 100644 inline {path}\n".encode(), _data(content)]
    return b"".join(parts)


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)
