"""Which shims a set of releases no longer needs. Like the specs, it imports no vLLM."""

from collections.abc import Sequence

from ..._core.ranges import in_range, parse_range
from .declaration import Shape, Shim


def shapes_on(shim: Shim, releases: Sequence[str]) -> list[Shape]:
    return [shape for shape in shim.shapes if any(_each_in(releases, shape.releases))]


def plain_spelling(shim: Shim, releases: Sequence[str]) -> str | None:
    """What serves all these releases without the shim, if anything does."""
    for plain in shim.plain:
        if all(_each_in(releases, plain.releases)):
            return plain.advice
    return None


def _each_in(releases: Sequence[str], spec: str) -> list[bool]:
    wanted = parse_range(spec)
    return [in_range(release, wanted) for release in releases]
