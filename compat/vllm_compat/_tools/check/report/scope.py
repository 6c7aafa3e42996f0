"""What a run was asked to check, and each part of that which it couldn't."""

import enum
import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from ...project.admitted import Admitted


class Reason(enum.Enum):
    OLDER = "older-than-index"
    NEWER = "newer-than-index"
    NOT_INDEXED = "not-in-index"
    NO_FILE = "no-file"
    INSTALLED = "installed-unreadable"


_TO_ADD = "--fetch or `vllm-compat index add VERSION` adds a release"
_EXPLANATIONS = {
    Reason.OLDER: "the index has nothing older",
    Reason.NEWER: f"the index has no newer release. {_TO_ADD}",
    Reason.NOT_INDEXED: f"the index lacks it. {_TO_ADD}",
    Reason.NO_FILE: "`ranges` and `exclude` leave no file for it",
    Reason.INSTALLED: "it can't be read",
}


class Gap(NamedTuple):
    """A part of the range on which nothing was checked."""

    reason: Reason
    releases: str
    """To follow the word vLLM: `before 0.10.1.1`, `after 0.36.0` or `0.20.0 to 0.21.0`."""
    project: Path | None = None
    """Whose range it is a part of, if the run has several projects and this isn't true of all."""
    cause: str = ""
    """Whole sentences, where the reason has more to it."""

    @property
    def message(self) -> str:
        whose = f" in {os.path.relpath(self.project)}" if self.project else ""
        told = f"Not checked{whose}: vLLM {self.releases}, since {_EXPLANATIONS[self.reason]}."
        return f"{told} {self.cause}".rstrip()


class Origin(NamedTuple):
    """Where a project's range came from."""

    project: Path
    text: str | None
    """None if it declares none that can be read, so that every indexed release was checked."""
    source: Path | None
    """None for the command line, and if there is no range."""
    doubts: tuple[str, ...] = ()
    """A sentence for each declaration that can't be read or that disagrees with another."""

    @property
    def message(self) -> str:
        if self.source:
            return f"The range {self.text} is from {os.path.relpath(self.source)}."
        if self.text:
            return f"The range {self.text} is from the command line."
        is_here = Path.cwd().is_relative_to(self.project)
        where = "" if is_here else f" in {os.path.relpath(self.project)}"
        state = "could be read" if self.doubts else "is declared"
        return (
            f"No range of vLLM {state}{where}, so every release was checked. "
            "State yours with --vllm, or as `vllm` in [tool.vllm-compat]."
        )


@dataclass(frozen=True)
class Scope:
    origins: list[Origin] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    repositories: list[Path] = field(default_factory=list)
    """The nested ones, which were left alone."""


def unindexed(admitted: Admitted, indexed: Sequence[Version]) -> Iterator[Gap]:
    """`indexed` is in order of age, and has releases only."""
    samples = admitted.samples(indexed)
    if any(each < indexed[0] for each in samples):
        yield Gap(Reason.OLDER, f"before {indexed[0]}")
    holes = [pair for pair in itertools.pairwise(indexed) if not _is_next(*pair)]
    for last, following in holes:
        if any(last < each < following for each in samples):
            yield Gap(Reason.NOT_INDEXED, f"between {last} and {following}")
    for alternative in admitted.alternatives:
        own = Admitted((alternative,)).samples(indexed)
        is_inside = bool(own) and indexed[0] < own[0] and own[-1] < indexed[-1]
        is_named = any(last < each < following for last, following in holes for each in own)
        if is_inside and not is_named and not set(own) & set(indexed):
            yield Gap(Reason.NOT_INDEXED, str(alternative).removeprefix("=="))
    if any(each > indexed[-1] for each in samples):
        yield Gap(Reason.NEWER, f"after {indexed[-1]}")


def _is_next(last: Version, following: Version) -> bool:
    """Whether the numbers leave room for no minor release, and show no skipped patch."""
    parts = (*last.release, 0, 0)
    successors = ((*parts[:place], part + 1) for place, part in enumerate(parts))
    return any(following == Version(".".join(map(str, each))) for each in successors)
