"""Get each file's scan: from the cache, from a worker, or by scanning it here."""

import contextlib
import functools
import os
import sys
from collections.abc import Iterable

from ...base.feedback import Progress
from ...project.files import UnreadableError
from ..model.uses import ScannedModule
from ..scan import storing
from ..scan.cache import Cache, key_for
from ..scan.module import scan

_RECURSION_LIMIT = 8000  # enough for a file within the limit of nesting
_BYTES_WORTH_A_WORKER = 750_000  # it scans them for longer than it takes to start
_MOST_WORKERS = 4  # each takes memory, and with more the time would go to reading their results


class Scan:
    """One file's. It is read from the cache only if `module` is used."""

    def __init__(self, data: bytes, name: str, *, is_package: bool, cache: Cache | None) -> None:
        self.data, self.name, self.is_package, self._cache = data, name, is_package, cache

    @functools.cached_property
    def key(self) -> str:
        return key_for([self.name, self.is_package], self.data)

    @property
    def is_stored(self) -> bool:
        return self._cache is not None and self._cache.has(self.key)

    @functools.cached_property
    def module(self) -> ScannedModule:
        """It raises `UnreadableError`, but not if the scan is stored."""
        if self._cache is None:
            return scan(self.data, self.name, is_package=self.is_package)
        module = self._cache.load(self.key, ScannedModule)
        if module is None:
            module = scan(self.data, self.name, is_package=self.is_package)
            self._cache.save(self.key, storing.dumps(module))
        return module

    def take(self, stored: bytes) -> None:
        """What a worker has made."""
        self.module = storing.loads(stored)
        if self._cache is not None:
            self._cache.save(self.key, stored)


def allow_deep_nesting() -> None:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))


def scan_in_workers(scans: Iterable[Scan], progress: Progress) -> bool:
    """Those that the cache lacks, if they are enough to gain by other cores. Whether they were."""
    lacking = [each for each in scans if not each.is_stored]
    worth = sum(len(each.data) for each in lacking) // _BYTES_WORTH_A_WORKER
    count = min(worth, os.cpu_count() or 1, _MOST_WORKERS)
    if count < 2:
        return False
    from ...base.workers import in_workers  # slow to import

    tasks = [(each.data, each.name, each.is_package) for each in lacking]
    with contextlib.closing(in_workers(_stored_scan, tasks, count)) as results:
        for position, stored in progress(results, len(tasks), "Reading"):
            if stored is not None:
                lacking[position].take(stored)
    return True


def _stored_scan(data: bytes, name: str, is_package: bool) -> bytes | None:
    """None for a file that can't be read. The parent scans that again, and so learns why."""
    allow_deep_nesting()
    try:
        return storing.dumps(scan(data, name, is_package=is_package))
    except UnreadableError:
        return None
