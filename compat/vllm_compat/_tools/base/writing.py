"""Put a file's new bytes in place at once, or not at all."""

import contextlib
import os
import shutil
from pathlib import Path

PARTIAL_NAME = r"\.vllm-compat-[0-9a-f]{32}\.part"
"""The pattern of what a killed process leaves beside the file."""


class ChangedError(Exception):
    """The file no longer holds what was read from it."""


def write_atomically(
    path: Path,
    data: bytes,
    *,
    expected: bytes | None = None,
    mode: int = 0o666,
    sync: bool = True,
) -> None:
    """A link at `path` is replaced, so resolve the path of a user's own file first.

    A file keeps its mode and, if we may, its owner. A new one gets `mode`, less the umask.
    With `expected`, the file must still hold that. Without `sync`, a power cut may leave it
    damaged, which suits a cache that checks what it reads.
    """
    partial = path.with_name(f".vllm-compat-{os.urandom(16).hex()}.part")
    is_there = path.exists() and not path.is_symlink()
    try:
        partial.touch(mode=0o600 if is_there else mode, exist_ok=False)
        with partial.open("wb") as file:
            file.write(data)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        if expected is not None and not (path.exists() and path.read_bytes() == expected):
            raise ChangedError
        if is_there:
            status = path.stat()
            with contextlib.suppress(PermissionError, AttributeError):  # Windows has no owners
                os.chown(partial, status.st_uid, status.st_gid)
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
