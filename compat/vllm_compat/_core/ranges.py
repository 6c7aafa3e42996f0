"""Ranges of releases. Apart from `releases` because `packaging.specifiers` is slow to import."""

import re

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from .errors import UsageError

_SPACE_AFTER_OPERATOR = re.compile(r"(?<=[<>=])\s+")
_CLAUSE = re.compile(r"(==|!=|<=|>=|~=|<|>)?(.+?)(\.\*)?")


def parse_range(spec: str) -> SpecifierSet:
    """A PEP 440 range. Spaces may stand for commas, and a bare release means `==`."""
    problem = f"{spec!r} is not a range of vLLM releases such as '>=0.20,<0.24'."
    if not isinstance(spec, str):
        raise UsageError(problem)
    clauses = _SPACE_AFTER_OPERATOR.sub("", spec).replace(",", " ").split()
    if not clauses:
        raise UsageError(problem)
    try:
        return SpecifierSet(",".join(map(_over_releases, clauses)))
    except ValueError:
        raise UsageError(problem) from None


def _over_releases(clause: str) -> str:
    """Drop a bound's suffixes, as the installed version's are, so that `==0.11.0rc1` can match."""
    match = _CLAUSE.fullmatch(clause)
    assert match is not None
    operator, version, wildcard = match.groups()
    return f"{operator or '=='}{Version(version).base_version}{wildcard or ''}"


def in_range(version: Version | str, wanted: SpecifierSet) -> bool:
    """Whether the release that `version` is, or leads to, is in the range."""
    return wanted.contains(Version(str(version)).base_version)
