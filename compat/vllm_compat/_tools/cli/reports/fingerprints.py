"""The fingerprint by which GitHub's code scanning knows a line again after it has moved.

Its upload action computes the same one, and warns of each result that brings another.
"""

import functools
import re
from array import array
from pathlib import Path

from ...project.files import UnreadableError, read_source

_WINDOW = 100
_BASE = 37
_END_OF_FILE = "\uffff"


class Fingerprints:
    """Of one file. Each is a hash of the text from the line's start on, less its blanks."""

    def __init__(self, path: Path) -> None:
        try:
            text = read_source(path).decode(errors="replace")
        except UnreadableError:
            text = ""
        text = re.sub(r"[ \t]", "", re.sub(r"\r\n?", "\n", text)) + _END_OF_FILE
        starts = [0, *(each.end() for each in re.finditer("\n", text))]
        self._windows = [text[start : start + _WINDOW] for start in starts]

    def of(self, line: int) -> str:
        """Lines that are followed by the same text are numbered."""
        windows = self._windows[:line]
        units = array("H", windows[-1].ljust(_WINDOW, "\0").encode("utf-16"))[1 : _WINDOW + 1]
        value = functools.reduce(lambda total, unit: (total * _BASE + unit) % 2**64, units, 0)
        return f"{value:x}:{windows.count(windows[-1])}"
