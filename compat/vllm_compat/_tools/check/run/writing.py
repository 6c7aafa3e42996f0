"""Put an edited file in place, or show how it would change."""

import difflib
import io
import os
from pathlib import Path

from ...base.writing import ChangedError, write_atomically
from .passes import Skipped


def write_edited(path: Path, saved: bytes, edited: bytes) -> Skipped | None:
    """Only if the file still holds what was read."""
    try:
        write_atomically(Path(os.path.realpath(path)), edited, expected=saved)
    except (ChangedError, OSError) as error:
        cause = str(getattr(error, "strerror", None) or "it changed meanwhile")
        return Skipped(path, cause.lower())
    return None


def file_diff(path: Path, old: bytes, new: bytes) -> bytes:
    """As `git apply` and `patch -p1` take it."""
    name = os.fsencode(Path(os.path.relpath(path)).as_posix())
    before, after = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    lines = difflib.diff_bytes(difflib.unified_diff, before, after, b"a/" + name, b"b/" + name)
    unended = b"\n\\ No newline at end of file\n"
    return b"".join(line if line.endswith(b"\n") else line + unended for line in lines)
