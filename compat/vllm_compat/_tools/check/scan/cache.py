"""Scans kept on disk, one file each, under a hash of all that they depend on.

A file is a checksum and then JSON. The cache is only ever a shortcut: what can't be read or fails
its checksum is scanned again, and what can't be written is left unwritten.
"""

import contextlib
import functools
import hashlib
import math
import os
import re
import sys
import tempfile
from pathlib import Path

from ...index.storage import store
from ..model.uses import ScannedModule
from . import storing

LARGEST_BYTES = 128 * 1024 * 1024
_BLOCK_BYTES = 4096  # a file takes whole blocks of a disk
_OUR_FILE = re.compile(r"[0-9a-f]{64}(\w+\.part)?")
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cache_folder() -> Path:
    return store.cache_folder().with_name("scans")


class ScanCache:
    def __init__(self, folder: Path, largest_bytes: int = LARGEST_BYTES) -> None:
        self._folder, self._largest_bytes = folder, largest_bytes
        self._has_grown = False

    def key(self, source: bytes, module: str, *, is_package: bool) -> str:
        circumstances = ascii([_code_digest(), sys.version, module, is_package])
        return hashlib.sha256(circumstances.encode() + source).hexdigest()

    def load(self, key: str) -> ScannedModule | None:
        path = self._folder / key
        try:
            content = path.read_bytes()
        except OSError:
            return None
        checksum, data = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != _checksum(key, data):
            return None
        with contextlib.suppress(OSError):
            os.utime(path)  # `trim` goes by the last use
        return storing.loads(data)

    def save(self, key: str, module: ScannedModule) -> None:
        """Another run sees the whole file or none."""
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            handle, partial = tempfile.mkstemp(dir=self._folder, prefix=key, suffix=".part")
            self._has_grown = True
            try:
                with open(handle, "wb") as file:
                    data = storing.dumps(module)
                    file.write(_checksum(key, data) + data)
                os.replace(partial, self._folder / key)
            except BaseException:
                Path(partial).unlink(missing_ok=True)
                raise

    def trim(self) -> None:
        """Delete the files that were used longest ago, until the rest are within the bound."""
        if not self._has_grown:
            return
        files = []
        with contextlib.suppress(OSError), os.scandir(self._folder) as listing:
            for entry in (each for each in listing if _OUR_FILE.fullmatch(each.name)):
                with contextlib.suppress(OSError):  # another run may have deleted it
                    status = entry.stat(follow_symlinks=False)
                    files.append((status.st_mtime_ns, status.st_size, entry.path))
        total = 0
        for _, size, path in sorted(files, reverse=True):
            total += math.ceil(size / _BLOCK_BYTES) * _BLOCK_BYTES
            if total > self._largest_bytes:
                with contextlib.suppress(OSError):
                    os.unlink(path)


def _checksum(key: str, data: bytes) -> bytes:
    """It covers the key, so that a whole file under the wrong name fails too."""
    return hashlib.sha256(key.encode() + data).digest()


@functools.cache
def _code_digest() -> str:
    """Of the checker and the index, whose code makes the scans and reads them back."""
    own, digest = Path(__file__), hashlib.sha256()
    for folder in ("check", "index"):
        for path in sorted((own.parents[2] / folder).rglob(f"[!.]*{own.suffix}")):
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
