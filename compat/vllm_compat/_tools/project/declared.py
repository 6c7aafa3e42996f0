"""The range of vLLM that a project requires, from all the places where it says so."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from ..._core.errors import UsageError
from .admitted import Admitted
from .manifests import Entry, Role, entries_in
from .manifests import read_toml as read_toml
from .requirements import Line

_ANY = ""


class Declared(NamedTuple):
    ranges: tuple[str, ...]
    """Several, if extras or platforms require different ones."""
    source: Path

    @property
    def text(self) -> str:
        return " or ".join(self.ranges)

    @property
    def admitted(self) -> Admitted:
        return Admitted.parse(self.text)


class Reading(NamedTuple):
    declared: Declared | None = None
    doubts: tuple[str, ...] = ()
    """With any, the range is a guess."""


class _Option(NamedTuple):
    """One way to install the project."""

    line: Line
    """With all that bounds it in its specifier."""
    entry: Entry


def declared_range(folder: Path, checked: Path) -> Reading:
    """What the project publishes comes before what its developers use."""
    entries = list(entries_in(folder, checked))
    options = [_Option(line, each) for each in entries for line in _joined(each.listing.lines)]
    # A developer's bare `vllm` says nothing, and a published one admits every release.
    options = [each for each in options if each.line.specifier or each.entry.role <= Role.METADATA]
    rank = min((each.entry.role for each in options), default=max(Role))
    chosen = [each for each in options if each.entry.role == rank]
    if rank is Role.REQUIRED:
        bounded = {each.line.distribution for each in chosen if not each.line.marker}
        extras = (each for each in options if each.entry.role is Role.EXTRA)
        chosen += [each for each in extras if each.line.distribution not in bounded]
    elif any(each.line.specifier for each in chosen):
        chosen = [each for each in chosen if each.line.specifier or rank is Role.METADATA]

    doubts = [doubt for each in entries if each.role <= rank for doubt in each.listing.doubts]
    empty = [each for each in chosen if _admitted([each]).is_empty()]
    doubts += [f"No release meets {_in_words([each])}." for each in empty]
    chosen = [each for each in chosen if each not in empty]
    doubts += _disagreements(chosen, options)
    ranges = tuple(dict.fromkeys(each.line.specifier for each in chosen))
    declared = Declared(ranges, chosen[0].line.source) if ranges and _ANY not in ranges else None
    return Reading(declared, tuple(dict.fromkeys(doubts)))


def is_required(folder: Path, distribution: str) -> bool:
    """Whether the project in the folder lists it, wherever `declared_range` looks."""
    with contextlib.suppress(UsageError):
        return any(distribution in each.listing.names for each in entries_in(folder, folder))
    return False


def _joined(lines: list[Line]) -> Iterator[Line]:
    """All the lines that hold on a platform bound it together, as they do for pip."""
    required = [each for each in lines if not each.is_constraint]
    everywhere = {each.distribution for each in required if not each.marker}
    for line in required:
        if line.marker and line.distribution in everywhere:
            continue  # it only narrows the range on some platform
        bounds = [
            each
            for each in lines
            if each.distribution == line.distribution and each.marker in ("", line.marker)
        ]
        specifier = SpecifierSet(",".join(each.specifier for each in bounds))
        source = next((each.source for each in bounds if each.specifier), line.source)
        yield line._replace(specifier=str(specifier), source=source)


def _disagreements(chosen: list[_Option], options: list[_Option]) -> Iterator[str]:
    """Two manifests publish different ranges, or something asks for a release outside the range."""
    published = defaultdict(list)
    for each in chosen:
        if each.entry.role is Role.REQUIRED:
            published[each.entry.manifest].append(each)
    first, *others = list(published.values()) or [[]]
    rivals = [each for each in others if not _admitted(each).is_same_as(_admitted(first))]
    yield from (f"{_in_words(first)} disagrees with {_in_words(each)}." for each in rivals)

    for each in options:
        is_stated = each.entry.role not in (Role.METADATA, Role.MENTION) and each not in chosen
        if chosen and is_stated and (_admitted([each]) & _admitted(chosen)).is_empty():
            yield f"{_in_words(chosen)} disagrees with {_in_words([each])}."


def _admitted(options: Iterable[_Option]) -> Admitted:
    return Admitted.parse(" or ".join(each.line.specifier or ">=0" for each in options))


def _in_words(options: list[_Option]) -> str:
    ranges = dict.fromkeys(each.line.distribution + each.line.specifier for each in options)
    return f"`{' or '.join(ranges)}` in {os.path.relpath(options[0].line.source)}"
