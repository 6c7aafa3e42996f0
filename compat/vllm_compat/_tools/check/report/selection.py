"""The releases on which each file is checked, and those on which it has to go on working."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from packaging.version import Version

from ...index.model.releases import NO_RELEASES, Releases
from ...index.storage.index import Index
from ...project.admitted import Admitted


@dataclass(frozen=True)
class Selection:
    index: Index
    versions: list[Version]
    releases: Mapping[Path, Releases]
    """For each file that is reported."""
    since: Releases = NO_RELEASES
    """A release whose findings are left out."""
    declared: Mapping[Path, Releases] = field(default_factory=dict)
    """The project's own range for each file. A remedy keeps it working, checked or not."""
    admitted: Mapping[Path, Admitted] = field(default_factory=dict)
    """All that is checked or kept, with its unindexed parts, for each file that has a range."""
    vllm_source: str | None = None
    """As it was given. The commits that marks name are looked up there."""

    @property
    def checked(self) -> Releases:
        """Those on which any file is checked, with `since`."""
        return Releases.union(self.releases.values()) | self.since

    def kept(self, path: Path) -> Releases:
        return self.since | self.declared.get(path, NO_RELEASES)
