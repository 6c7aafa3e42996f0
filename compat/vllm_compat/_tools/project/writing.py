"""Put a file's new bytes in place at once, or not at all."""

import contextlib
import os
import shutil
import uuid
from pathlib import Path


class ChangedError(Exception):
    """The file no longer holds what was read from it."""


def write_atomically(path: Path, data: bytes, *, expected: bytes | None) -> None:
    """A link stays a link, and the file keeps its mode and, if we may, its owner.

    With None, the file must be new.
    """
    real = Path(os.path.realpath(path))
    partial = real.with_name(f".vllm-compat-{uuid.uuid4().hex}.part")
    try:
        partial.touch(mode=0o666 if expected is None else 0o600, exist_ok=False)
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if real.exists():
            status = real.stat()
            with contextlib.suppress(PermissionError, AttributeError):  # Windows has no owners
                os.chown(partial, status.st_uid, status.st_gid)
            shutil.copymode(real, partial)
        if (real.read_bytes() if real.exists() else None) != expected:
            raise ChangedError
        partial.replace(real)
    finally:
        partial.unlink(missing_ok=True)
