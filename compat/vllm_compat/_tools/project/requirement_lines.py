"""The lines of a requirements file. `packaging` reads a requirement, and `getopt` an option."""

import getopt
import re
import shlex
from collections.abc import Iterator

_COMMENT = re.compile(r"(^|\s)#.*")
_SHORT_OPTIONS = "r:c:e:i:f:"
_LONG_OPTIONS = [
    *("requirement=", "requirements=", "constraint=", "editable="),
    # These say nothing of a range, but may share a line with one that does.
    *("index-url=", "pypi-url=", "extra-index-url=", "no-index", "find-links=", "trusted-host="),
    *("no-binary=", "only-binary=", "prefer-binary", "pre", "require-hashes", "hash="),
    *("use-feature=", "install-option=", "global-option="),
]
_MEANINGS = {
    **dict.fromkeys(("-r", "--requirement", "--requirements"), "-r"),
    **dict.fromkeys(("-c", "--constraint"), "-c"),
    **dict.fromkeys(("-e", "--editable"), ""),
}


def entries_of(text: str) -> Iterator[tuple[str, str]]:
    """Each requirement after an empty option, and each file after `-r` or `-c`."""
    for joined in _joined_lines(text):
        line = _COMMENT.sub("", joined).strip()
        if line.startswith("-"):
            yield from _options_in(line)
        elif line:
            yield "", line.partition(" -")[0]  # the rest is options such as --hash


def _joined_lines(text: str) -> Iterator[str]:
    """A backslash at its end continues any line but a comment."""
    start = ""
    for line in text.splitlines():
        if line.lstrip().startswith("#"):
            line = ""
        if line.endswith("\\"):
            start += line.strip("\\")
        else:
            yield start + line
            start = ""
    yield start


def _options_in(line: str) -> list[tuple[str, str]]:
    try:
        options, _ = getopt.gnu_getopt(shlex.split(line), _SHORT_OPTIONS, _LONG_OPTIONS)
    except (getopt.GetoptError, ValueError):  # a later pip's, or uv's
        return []
    return [(_MEANINGS[name], value) for name, value in options if name in _MEANINGS]
