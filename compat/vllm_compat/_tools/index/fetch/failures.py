"""Why a wheel couldn't be read. A library's own text is never shown, since it may quote a URL."""

import contextlib
import zipfile
import zlib
from collections.abc import Iterator, Mapping

from ..model.facts import IndexDataError

Causes = Mapping[type[Exception], str]
"""The first that fits is told."""


class FetchError(Exception):
    """A cause in our own words. No OSError, which `zipfile` would report as a bad archive."""


@contextlib.contextmanager
def failing_as(problem: str, causes: Causes | None = None) -> Iterator[None]:
    """Turn any failure into one line, with no traceback that could show a URL."""
    try:
        yield
    except Exception as error:
        raise IndexDataError(f"{problem}: {cause_of(error, causes or {})}.") from None


def cause_of(error: Exception, causes: Causes) -> str:
    if isinstance(error, FetchError | zipfile.BadZipFile):
        return str(error)
    for kind, cause in causes.items():
        if isinstance(error, kind):
            return cause
    if isinstance(error, zlib.error | EOFError):
        return "the archive is damaged"
    if isinstance(error, OSError) and error.strerror and error.errno:
        return error.strerror
    return f"a link or an answer is malformed ({type(error).__name__})"
