"""From snapshots to their tables, at the cost of the files that differ from the last one's."""

import json
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from ...base.feedback import Progress, silently
from ..extract.flags import Fillers, flags_table
from ..extract.gathering import Tally, retally
from ..extract.notes import Note
from ..extract.release import module_paths
from ..model.facts import FLAGS, HOMES, IndexDataError, Table, Tables
from ..storage.lines import Lines, line_of
from .shares import File, Share, Shares
from .snapshots import Snapshot


class Reading(NamedTuple):
    """All that a reader knows of its last snapshot. Another reader can go on from it."""

    files: dict[str, File]
    """By the module's name."""
    lines: Lines
    tally: Tally
    fillers: dict[str, Fillers]


class TreeReader:
    def __init__(self, progress: Progress = silently, start: Reading | None = None) -> None:
        self._shares = Shares(progress)
        self.reading = start or Reading({}, {}, {}, {})
        self._parsed: dict[str, tuple[bytes, Table]] = {}

    def tables(self, snapshot: Snapshot) -> Tables:
        """A table that is as in the last call is the same object, so change none of them."""
        return {name: self.table(name) for name in sorted(self.lines(snapshot)) if name != HOMES}

    def lines(self, snapshot: Snapshot) -> Lines:
        """The tables as a whole release stores them, and at no cost for parsing them."""
        if "vllm/__init__.py" not in snapshot.hashes:
            raise IndexDataError("There is no vllm/__init__.py among the files.")
        paths = module_paths(snapshot.hashes)
        files = {name: File(path, snapshot.hashes[path]) for name, path in paths.items()}
        gone = self._known_shares(_changed(self.reading.files, files))
        if gone is None:  # what can't be taken out of the tally is left behind with it
            self.reading, gone = Reading({}, {}, {}, {}), {}
        come = _changed(files, self.reading.files)
        shares = self._shares.get(come.values(), snapshot)
        if gone or come:
            self._exchange(gone, {name: shares[file] for name, file in come.items()})
            self.reading = self.reading._replace(files=files)
        return dict(self.reading.lines)

    def table(self, name: str) -> Table:
        """One of the last snapshot's. It is empty if there is none."""
        line = self.reading.lines.get(name, b"{}")
        if name not in self._parsed or self._parsed[name][0] != line:
            self._parsed[name] = line, json.loads(line)
        return self._parsed[name][1]

    def _known_shares(self, files: dict[str, File]) -> dict[str, Share] | None:
        """None if the cache has lost any."""
        shares = {name: share for name, file in files.items() if (share := self._shares.find(file))}
        return shares if len(shares) == len(files) else None

    def _exchange(self, gone: dict[str, Share], come: dict[str, Share]) -> None:
        _, lines, tally, fillers = self.reading
        for module, share in gone.items():
            fillers.pop(module, None)
            for name in share.lines:
                del lines[name]
        for module, share in come.items():
            lines.update(share.lines)
            if share.fillers:
                fillers[module] = share.fillers
        for name, rows in retally(tally, _notes(gone.values()), _notes(come.values())).items():
            table = {**self.table(name), **rows}
            self._put(name, {key: value for key, value in table.items() if value is not None})
        self._put(FLAGS, flags_table(self.table, fillers))

    def _put(self, name: str, table: Table) -> None:
        if not table:
            self.reading.lines.pop(name, None)
        elif table != self.table(name):
            table = dict(sorted(table.items()))  # as it would be parsed
            self.reading.lines[name] = line = line_of(table)
            self._parsed[name] = line, table


def _changed(files: dict[str, File], others: dict[str, File]) -> dict[str, File]:
    return {name: file for name, file in files.items() if others.get(name) != file}


def _notes(shares: Iterable[Share]) -> Iterable[Note]:
    return chain.from_iterable(share.notes for share in shares)
