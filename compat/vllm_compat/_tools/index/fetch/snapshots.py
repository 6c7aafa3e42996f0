"""A tree of vLLM's files, known by their hashes before any of them is read."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

Files = dict[str, bytes]
"""Contents by path, such as `vllm/envs.py`. A compiled module's are empty."""


class Snapshot(NamedTuple):
    hashes: Mapping[str, str]
    """Each module file's git blob id, by its path."""
    read: Callable[[Collection[str]], Files]
    """Gives the contents at some of those paths."""

    @classmethod
    def of(cls, files: Files) -> "Snapshot":
        hashes = {path: blob_id(content) for path, content in files.items()}
        return cls(hashes, lambda paths: {path: files[path] for path in paths})


def blob_id(content: bytes) -> str:
    """As git works it out, so that a commit's files are recognised without being read."""
    digest = hashlib.sha1(b"blob %d\0" % len(content), usedforsecurity=False)
    digest.update(content)
    return digest.hexdigest()
