"""What `sync` did with each copy, and what follows from that."""

from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from ..check.report.findings import Finding
from ..check.run.passes import Skipped
from ..index.model.releases import NO_RELEASES, Releases
from ..index.model.symbols import Symbol
from ..index.storage.index import Index


class State(Enum):
    MERGED = "merged"
    CONFLICT = "conflict"
    CURRENT = "current"
    """There was nothing to merge."""
    GONE = "gone"
    REFUSED = "refused"
    """It has a mark that can't be followed."""
    PASSED_OVER = "passed-over"
    """It may be a copy, but that, its original or its base is in doubt."""
    UNLIKE = "unlike"
    """An override or a patch whose original has changed, but that shares too little with it."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    path: Path
    line: int
    """Before the edits."""
    name: str
    state: State
    original: Symbol | None = None
    """At the base."""
    base: str | None = None
    moved_to: Symbol | None = None
    num_conflicts: int = 0
    imported: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """Sentences, such as why it was left alone."""


@dataclass(kw_only=True)
class Synced:
    index: Index
    new: str
    entries: list[Entry] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    """The files that change."""
    diff: bytes = b""
    skipped: list[Skipped] = field(default_factory=list)
    checked: Releases = NO_RELEASES
    broken: list[Finding] = field(default_factory=list)
    """The errors that the merges bring, each with the releases on which it is new."""
    left: list[Finding] = field(default_factory=list)
    """The errors on the new side that the merged files had already."""
    unchecked: list[Path] = field(default_factory=list)
    """The files with conflicts."""
    notes: list[str] = field(default_factory=list)
    on_new: Releases = NO_RELEASES
    """The new side's place in the index."""

    def leave_out(self, skipped: Skipped) -> None:
        """A file that couldn't be written, so that nothing follows from its merges."""
        self.skipped.append(skipped)
        self.unchecked = [each for each in self.unchecked if each != skipped.path]
        self.broken = [each for each in self.broken if Path(each.path) != skipped.path]

    @property
    def lost(self) -> Releases:
        return Releases.union(each.releases for each in self.broken)

    @property
    def is_failure(self) -> bool:
        """Whether a person has something to do before the project follows the new side."""
        open_states = (State.CONFLICT, State.GONE, State.REFUSED)
        is_open = any(each.state in open_states for each in self.entries)
        return is_open or bool(self.skipped) or bool(self.lost & self.on_new)
