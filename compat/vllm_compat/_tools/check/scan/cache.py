"""Scans and findings kept on disk, each file under a hash of all that it depends on.

A file is a checksum and then a record. The cache is only ever a shortcut: what can't be read or
fails its checksum is worked out again, and what can't be written is left unwritten.
"""

import contextlib
import functools
import hashlib
import math
import os
import re
import sys
from pathlib import Path
from typing import TypeVar

from ...base.writing import PARTIAL_NAME, write_atomically
from ...index.storage import store
from . import storing

Record = TypeVar("Record")

LARGEST_BYTES = 256 * 1024 * 1024  # a backend of 360 files takes about 15 MiB
_BLOCK_BYTES = 4096  # a file takes whole blocks of a disk
_OUR_FILE = re.compile(rf"[0-9a-f]{{64}}(\w+\.part)?|{PARTIAL_NAME}")
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_PACKAGE = Path(__file__).parents[3]


def cache_folder() -> Path:
    return store.cache_folder().with_name("scans")


def key_for(circumstances: object, content: bytes = b"") -> str:
    """It covers this package and Python too, so no other version's file is ever opened."""
    text = ascii([_package_digest(), sys.version, circumstances])
    return hashlib.sha256(text.encode() + content).hexdigest()


class Cache:
    def __init__(self, folder: Path, largest_bytes: int = LARGEST_BYTES) -> None:
        self._folder, self._largest_bytes = folder, largest_bytes
        self._has_grown = False

    def has(self, key: str) -> bool:
        """Asking counts as a use. The file may yet prove to be damaged."""
        with contextlib.suppress(OSError):
            os.utime(self._folder / key)  # `trim` goes by the last use
        return os.path.isfile(self._folder / key)

    def load(self, key: str, kind: type[Record], *more_records: type) -> Record | None:
        try:
            content = (self._folder / key).read_bytes() if self.has(key) else b""
        except OSError:
            return None
        checksum, data = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != _checksum(key, data):
            return None
        try:
            record = storing.loads(data, *more_records)
        except Exception:  # bytes that we didn't write may raise any
            return None
        return record if isinstance(record, kind) else None

    def save(self, key: str, data: bytes) -> None:
        """`data` is from `storing.dumps`. Another run sees the whole file or none."""
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._has_grown = True
            content = _checksum(key, data) + data
            write_atomically(self._folder / key, content, mode=0o600, sync=False)

    def trim(self) -> None:
        """Delete the files that were used longest ago, until the rest are within the bound."""
        if not self._has_grown:
            return
        self._has_grown, files = False, []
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
    digest = hashlib.sha256(key.encode())
    digest.update(data)
    return digest.digest()


@functools.cache
def _package_digest() -> str:
    """Of its code and tables. The index's files are left to `Index.digest`."""
    digest = hashlib.sha256()
    for folder, folders, names in os.walk(_PACKAGE):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(names):
            if not name.startswith(".") and not name.endswith(store.SUFFIX):
                digest.update(hashlib.sha256(Path(folder, name).read_bytes()).digest())
    return digest.hexdigest()
