"""Ranges of releases. Apart from `releases` because `packaging.specifiers` is slow to import."""

import operator
import re

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from .errors import UsageError

_SPACE_AFTER_OPERATOR = re.compile(r"(?<=[<>=])\s+")
_CLAUSE = re.compile(r"(==|!=|<=|>=|~=|<|>)?(.+?)(\.\*)?")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "!=": operator.ne,
}


def parse_range(spec: str) -> SpecifierSet:
    """A PEP 440 range. Spaces may stand for commas, and a bare release means `==`."""
    problem = f"{spec!r} is not a range of vLLM releases such as '>=0.20,<0.24'."
    if not isinstance(spec, str):
        raise UsageError(problem)
    clauses = _SPACE_AFTER_OPERATOR.sub("", spec).replace(",", " ").split()
    if not clauses:
        raise UsageError(problem)
    try:
        return SpecifierSet(",".join(map(_normalised, clauses)))
    except ValueError:
        raise UsageError(problem) from None


def _normalised(clause: str) -> str:
    match = _CLAUSE.fullmatch(clause)
    assert match is not None
    comparison, text, wildcard = match.groups()
    version = Version(text)
    if comparison in _COMPARISONS and not wildcard:
        return f"{comparison}{version.public}"
    # `==0.11.0rc1` names a release, as in vllm_version_is.
    return f"{comparison or '=='}{version.base_version}{wildcard or ''}"


def in_range(version: Version | str, wanted: SpecifierSet) -> bool:
    """Whether the release that `version` is, or leads to, is in the range.

    A bound with an rc, post or dev suffix is held against the version with its own rc or post.
    """
    build = Version(str(version))
    release = Version(build.base_version)
    exact = release if build.is_devrelease else Version(build.public)
    for clause in wanted:
        bound = Version(clause.version.removesuffix(".*"))
        if bound.public == bound.base_version:
            holds = clause.contains(release)
        else:
            holds = _COMPARISONS[clause.operator](exact, bound)
        if not holds:
            return False
    return True


def is_range(text: str) -> bool:
    return any(mark in text for mark in "<>=~*")
