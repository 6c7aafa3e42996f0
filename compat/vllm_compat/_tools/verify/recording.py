"""One run's dealings with a record: the one that it is held to, or the one that it makes."""

from pathlib import Path

from .record.file import Record, check_destination, read_record, write_record
from .record.identity import identity_of
from .results import Verification
from .settings import VerifySettings


class Recording:
    def __init__(self, settings: VerifySettings, destination: str | None) -> None:
        """It refuses a wrong file now, before any engine starts."""
        self._destination = destination
        self.against: Record | None = None
        if settings.against is not None:
            self.against = read_record(Path(settings.against))
            identity_of(settings).require(self.against.identity, Path(settings.against))
        if destination is not None:
            check_destination(Path(destination))
            self._identity = identity_of(settings)

    def finish(self, verification: Verification, release: str | None) -> dict[str, object]:
        """The report's keys. A run that failed leaves an earlier record as it is."""
        written = self._destination if verification.is_passed else None
        if written is not None:
            record = Record(
                release=release or "an unknown version",
                identity=self._identity,
                checkpoint=verification.checkpoint,
                scores=verification.scores,
                statuses={each.name: each.status for each in verification.results},
                kept=verification.kept,
                watched=verification.watched.record,
            )
            write_record(record, Path(written))
        return {"against": self.against and self.against.release, "record": written}
