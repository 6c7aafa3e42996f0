"""The version of the release being asked about, as a backend's checks see it."""

from collections.abc import Sequence

from packaging.version import Version

from ...._bridges.drift import Row
from ...._core.ranges import in_range, parse_range
from ...._core.releases import parse_release
from ...index.model.releases import Releases
from ...index.query.reader import Reader
from ..model.memo import once


class Versions:
    def __init__(self, reader: Reader, versions: Sequence[Version]) -> None:
        self._reader, self._versions = reader, versions
        self._texts = [str(version) for version in versions]

    def current(self) -> Version:
        return self._versions[self._reader.position()]

    def matches(self, wanted: str) -> bool:
        return self._reader.is_among(self._in_range(wanted))

    def is_release(self, release: str) -> bool:
        return self._reader.is_among(self._equal_to(release))

    def is_spelt(self, text: str) -> bool:
        return self._reader.is_among(self._spelt(text))

    def holds(self, row: Row) -> bool:
        """Whether a row of the bridge table does."""
        return self._reader.is_among(self._covered_by(row.since, row.until))

    @once
    def _covered_by(self, since: str, until: str) -> Releases:
        row = Row(since, until)
        return Releases.of(p for p, each in enumerate(self._versions) if row.holds_in(each))

    @once
    def _in_range(self, text: str) -> Releases:
        wanted = parse_range(text)
        return Releases.of(p for p, each in enumerate(self._versions) if in_range(each, wanted))

    @once
    def _equal_to(self, text: str) -> Releases:
        release = parse_release(text)
        return Releases.of(p for p, each in enumerate(self._versions) if each == release)

    @once
    def _spelt(self, text: str) -> Releases:
        return Releases.of(p for p, each in enumerate(self._texts) if each == text)
