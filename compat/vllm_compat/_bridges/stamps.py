"""The line by which a copy of one of vLLM's modules tells whether it has been edited."""

import codecs
import hashlib
import re

FORMAT = 1
STAMP = re.compile(rb"^# vllm-compat vendor, format (\d+), sha256 (\w+)\r?\n", re.MULTILINE)


def is_as_written(data: bytes) -> bool:
    """False also for a file that has no stamp."""
    data = as_checked_in(data)
    # An editor may drop the last line end, or add some.
    return _fits_its_stamp(data) or _fits_its_stamp(data.rstrip() + b"\n")


def _fits_its_stamp(data: bytes) -> bool:
    stamp = STAMP.search(data)
    return stamp is not None and stamp[2].decode() == digest(STAMP.sub(b"", data, count=1))


def digest(data: bytes) -> str:
    return hashlib.sha256(as_checked_in(data)).hexdigest()[:32]


def as_checked_in(data: bytes) -> bytes:
    """Git may have changed its line ends, and an editor may have added a byte order mark."""
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
