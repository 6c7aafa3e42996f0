"""Each file's share of a release's tables: from the cache, from a worker, or read here."""

import contextlib
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...base.feedback import Progress
from ..extract.flags import Fillers
from ..extract.gathering import notes_of
from ..extract.notes import Note
from ..extract.release import own_tables, read_module
from ..storage.lines import Lines, lines_of
from . import kept
from .snapshots import Files, Snapshot

_FILES_PER_WORKER = 32  # fewer don't pay for a process
_SAVES_BETWEEN_TRIMS = 1000  # a trim lists the whole cache


class File(NamedTuple):
    path: str
    blob_id: str


class Share(NamedTuple):
    lines: Lines
    """The tables that the module has to itself."""
    notes: list[Note]
    fillers: Fillers


class Shares:
    def __init__(self, progress: Progress) -> None:
        self._progress, self._cache = progress, kept.open_cache()
        self._known: dict[File, Share] = {}
        self._saves_until_trim = 1

    def find(self, file: File) -> Share | None:
        """Without reading the file."""
        if file not in self._known:
            share = _unpacked(self._cache.read(kept.key_for(*file)))
            if share is None:
                return None
            self._known[file] = share
        return self._known[file]

    def get(self, files: Iterable[File], snapshot: Snapshot) -> dict[File, Share]:
        files = list(files)
        lacking = {file.path: file for file in files if self.find(file) is None}
        if lacking:
            try:
                for path, packed in self._read(snapshot.read(list(lacking))):
                    self._take(lacking[path], packed)
            finally:
                self._trim_if_due()
        return {file: self._known[file] for file in files}

    def _take(self, file: File, packed: bytes) -> None:
        share = _unpacked(packed)
        assert share is not None
        self._known[file] = share
        self._cache.save(kept.key_for(*file), packed)
        self._saves_until_trim -= 1

    def _trim_if_due(self) -> None:
        if self._saves_until_trim <= 0:
            self._cache.trim()
            self._saves_until_trim = _SAVES_BETWEEN_TRIMS

    def _read(self, files: Files) -> Iterator[tuple[str, bytes]]:
        tasks = sorted(files.items())
        if len(tasks) < 2 * _FILES_PER_WORKER:
            yield from ((path, packed_share(path, source)) for path, source in tasks)
            return
        from ...base import workers  # slow to import, and most commands extract nothing

        count = min(workers.usable_cores(), len(tasks) // _FILES_PER_WORKER)
        with contextlib.closing(workers.in_workers(packed_share, tasks, count)) as results:
            for position, packed in self._progress(results, len(tasks), "Reading"):
                yield tasks[position][0], packed


def packed_share(path: str, source: bytes) -> bytes:
    module = read_module(path, source)
    share = Share(lines_of(own_tables(module)), notes_of(module), module.fillers)
    return zlib.compress(kept.as_bytes(share), level=1)


def _unpacked(packed: bytes | None) -> Share | None:
    try:
        return kept.from_bytes(packed and zlib.decompress(packed), Share)
    except zlib.error:
        return None
