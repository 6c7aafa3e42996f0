"""The comments that tie one of the backend's definitions to a state of vLLM.

Each names a *base*, which is a release or the hash of one of vLLM's commits.
"""

import re
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from ...index.model.symbols import Symbol, is_vllm

# Wider than the two forms, so that a slip of the keys gets a warning.
_START = re.compile(
    r"#\s*vllm[-_ ]?compat\s*:\s*"
    r"(?:(?P<copy>copy|\w+\s+of\s+vllm\.)|reviewed|\w+\s+up\s+to\s)",
    re.IGNORECASE,
)
# A remark, such as another tool's comment, may follow the base.
_BASE = r"(?P<base>[^\s#]*[^\s#.,;:])"
_COPY = re.compile(rf"#\s*vllm-compat:\s*copy\s+of\s+(?P<address>\S+)\s+at\s+{_BASE}")
_REVIEWED = re.compile(rf"#\s*vllm-compat:\s*reviewed\s+up\s+to\s+{_BASE}")
_HASH = re.compile(r"[0-9a-f]{7,64}")


class CopyMark(NamedTuple):
    """The definition was copied from vLLM's, and has its changes up to `base`."""

    original: Symbol
    """Its address at `base`."""
    base: str

    def comment(self) -> str:
        return f"# vllm-compat: copy of {self.original} at {self.base}"


class ReviewMark(NamedTuple):
    """Someone has held the definition against its original's changes up to `base`."""

    base: str

    def comment(self) -> str:
        return f"# vllm-compat: reviewed up to {self.base}"


class BadMark(NamedTuple):
    """A comment that starts as one of the two, and can't be understood."""

    cause: str


Mark = CopyMark | ReviewMark | BadMark


def is_commit(base: str) -> bool:
    """Otherwise it is a release, which has a dot."""
    return _HASH.fullmatch(base) is not None


def may_hold_a_mark(data: bytes) -> bool:
    """A quick test of a whole file, which spares loading its scan."""
    return b"vllm-compat:" in data


def parse_mark(comment: str) -> Mark | None:
    """None if the comment isn't meant as a mark."""
    start = _START.search(comment)
    if start is None:
        return None
    is_copy = start["copy"] is not None
    match = (_COPY if is_copy else _REVIEWED).match(comment, start.start())
    if match is None:
        form = "copy of MODULE:NAME at BASE" if is_copy else "reviewed up to BASE"
        return BadMark(f"it doesn't have the form `# vllm-compat: {form}`")
    base = match["base"]
    if not is_commit(base) and not _is_release(base):
        return BadMark(f"{base} is neither a release nor a commit's hash of 7 or more digits")
    if not is_copy:
        return ReviewMark(base)
    original = Symbol.parse(match["address"])
    parts = [*original.module.split("."), *original.name.split(".")]
    if not is_vllm(original.module) or not all(each.isidentifier() for each in parts):
        return BadMark(f"{match['address']} is no address such as vllm.module:Class.method")
    return CopyMark(original, base)


def rewritten(text: str, mark: CopyMark) -> str:
    """`text`, such as a line, with this in place of its copy's mark. A remark stays."""
    return _COPY.sub(lambda _: mark.comment(), text, count=1)


def _is_release(base: str) -> bool:
    try:
        return len(Version(base).release) > 1
    except InvalidVersion:
        return False
