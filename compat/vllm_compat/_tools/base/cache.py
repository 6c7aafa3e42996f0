"""Bytes kept on disk, each file under a SHA-256 hash of all that it depends on.

A file is a checksum and then the data. The cache is only ever a shortcut: what can't be read or
fails its checksum is worked out again, and what can't be written is left unwritten.
"""

import contextlib
import hashlib
import math
import os
import re
from pathlib import Path

from .writing import PARTIAL_NAME, write_atomically

LARGEST_BYTES = 256 * 1024 * 1024
_BLOCK_BYTES = 4096  # a file takes whole blocks of a disk
_OUR_FILE = re.compile(rf"[0-9a-f]{{64}}(\w+\.part)?|{PARTIAL_NAME}")
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class BoundedCache:
    def __init__(self, folder: Path, largest_bytes: int = LARGEST_BYTES) -> None:
        self._folder, self._largest_bytes = folder, largest_bytes
        self._has_grown = False

    def has(self, key: str) -> bool:
        """Asking counts as a use. The file may yet prove to be damaged."""
        with contextlib.suppress(OSError):
            os.utime(self._folder / key)  # `trim` goes by the last use
        return os.path.isfile(self._folder / key)

    def read(self, key: str) -> bytes | None:
        try:
            content = (self._folder / key).read_bytes() if self.has(key) else b""
        except OSError:
            return None
        checksum, data = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        return data if checksum == _checksum(key, data) else None

    def save(self, key: str, data: bytes) -> None:
        """Another run sees the whole file or none."""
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
