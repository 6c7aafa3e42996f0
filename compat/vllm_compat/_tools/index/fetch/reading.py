"""From snapshots to their tables, at the cost of the files that weren't seen before."""

import contextlib
import os

from ...base.feedback import Progress, silently
from ..extract.release import ModuleFacts, assemble, read_module
from ..model.facts import IndexDataError, Tables
from .snapshots import Files, Snapshot

_FILES_PER_WORKER = 64  # fewer don't pay for a process


class TreeReader:
    def __init__(self, progress: Progress = silently) -> None:
        self._progress = progress
        self._modules: dict[tuple[str, str], ModuleFacts | None] = {}
        self._tables: Tables = {}

    def tables(self, snapshot: Snapshot) -> Tables:
        """A table that is as in the last call is the same object, so change none of them."""
        hashes = snapshot.hashes
        if "vllm/__init__.py" not in hashes:
            raise IndexDataError("There is no vllm/__init__.py among the files.")
        lacking = [path for path in sorted(hashes) if (path, hashes[path]) not in self._modules]
        for path, module in self._read(snapshot.read(lacking)).items():
            self._modules[path, hashes[path]] = module
        tables = assemble(self._modules[each] for each in sorted(hashes.items()))
        last = self._tables
        self._tables = {
            name: last[name] if last.get(name) == t else t for name, t in tables.items()
        }
        return dict(self._tables)

    def _read(self, files: Files) -> dict[str, ModuleFacts | None]:
        tasks = sorted(files.items())
        if len(tasks) <= _FILES_PER_WORKER:
            return {path: read_module(path, source) for path, source in tasks}

        from ...base.workers import in_workers  # slow to import, and most commands extract nothing

        count = min(os.cpu_count() or 1, len(tasks) // _FILES_PER_WORKER)
        with contextlib.closing(in_workers(read_module, tasks, count)) as results:
            shown = self._progress(results, len(tasks), "Reading")
            return {tasks[position][0]: module for position, module in shown}
