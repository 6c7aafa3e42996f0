"""All the releases together: what one key of one table holds in each of them.

A set of releases is a bit mask over their positions in `Index.releases`.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from packaging.version import Version

from ..._core.releases import parse_release
from . import store
from .facts import MOVES, IndexDataError, Table, Tables
from .store import StoredRelease

Timeline = list[tuple[int, Any]]
"""Each distinct value with the releases that have it. None stands for absence."""


def positions(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class Index:
    def __init__(self, stored: Iterable[StoredRelease]) -> None:
        """`stored` is in order of age."""
        self.stored = list(stored)
        self.releases = [each.header.release for each in self.stored]
        self.everywhere = (1 << len(self.stored)) - 1
        self.previous: list[int | None] = []
        for position, each in enumerate(self.stored):
            previous = each.header.previous
            if previous in self.releases[:position]:
                self.previous.append(self.releases.index(previous))
            elif each.header.is_delta:
                raise IndexDataError(f"The index has {each.header.release} but not {previous}.")
            else:
                self.previous.append(position - 1 if position else None)
        self._bases = [
            previous if each.header.is_delta else None
            for each, previous in zip(self.stored, self.previous, strict=True)
        ]
        self._changes: dict[str, list[Table | None]] = {}
        self._homes: dict[str, list[str]] = {}
        self._members: dict[str, dict[str, list[str]]] = {}
        self._keys: dict[str, set[str]] = {}

    @classmethod
    def load(cls, *folders: Path, before: Version | None = None) -> Index:
        """The releases in these folders, by default the package's and then the user's cache."""
        paths: dict[Version, Path] = {}
        for folder in folders or (store.BUNDLED, store.cache_folder()):
            for path in store.release_files(folder):
                paths.setdefault(Version(store.release_of(path)), path)
        return cls(store.read(paths[v]) for v in sorted(paths) if before is None or v < before)

    def versions(self) -> dict[Version, int]:
        """The position of each release that is no source tree."""
        numbered = (pair for pair in enumerate(self.stored) if pair[1].header.digest is None)
        return {Version(each.header.release): position for position, each in numbered}

    def position(self, release: str) -> int:
        version, known = parse_release(release), self.versions()
        if version not in known:
            raise IndexDataError(
                f"vLLM {version} is not in the index, which has releases from {min(known)} to "
                f"{max(known)}. If it exists, run `vllm-compat index add {version}`."
            )
        return known[version]

    def including(self, extra: StoredRelease) -> Index:
        """With a source tree, placed after the release that it is closest to."""
        previous = extra.header.previous
        place = self.releases.index(previous) + 1 if previous in self.releases else len(self.stored)
        return Index([*self.stored[:place], extra, *self.stored[place:]])

    def timeline(self, table: str, key: str) -> Timeline:
        values: list[Any] = []
        distinct: list[list[Any]] = []
        current: list[Any] = [0, self]
        for position, changes in enumerate(self._changes_to(table)):
            base = self._bases[position]
            if changes is None:
                value = None
            else:
                value = changes.get(key, None if base is None else values[base])
            values.append(value)
            if value is not current[1]:
                current = next((pair for pair in distinct if pair[1] == value), [0, value])
                if not current[0]:
                    distinct.append(current)
            current[0] |= 1 << position
        return [(mask, value) for mask, value in distinct]

    def keys(self, table: str) -> set[str]:
        """The keys that the table has in any release."""
        if table not in self._keys:
            self._keys[table] = {key for each in self._changes_to(table) for key in each or ()}
        return self._keys[table]

    def members(self, cls: tuple[str, str]) -> list[str]:
        """The names that a class, given with its module, has in any release."""
        module, owner = cls
        if module not in self._members:
            self._members[module] = by_owner = defaultdict[str, list[str]](list)
            for each, _, name in (key.rpartition(".") for key in sorted(self.keys(module))):
                by_owner[each] += [name] * name.isidentifier()
        return self._members[module].get(owner, [])

    def homes(self, name: str) -> list[str]:
        """The modules that define a top-level name in any release. Searched, to parse none."""
        start = json.dumps({name: {"k": ""}}, separators=(",", ":"))[1:-3].encode()
        pattern = re.compile(re.escape(start) + rb"(?!import)")
        lines = (pair for each in self.stored for pair in each.lines.items())
        if name not in self._homes:
            self._homes[name] = sorted({module for module, line in lines if pattern.search(line)})
        return self._homes[name]

    def top_level_names(self) -> set[str]:
        # Backwards, so that the search can skip ahead to a literal.
        pattern = re.compile(rb'":"k"\{:"(?<!tropmi":"k"\{:")(\w+)"')
        lines = (line[::-1] for each in self.stored for line in each.lines.values())
        return {name[::-1].decode() for line in lines for name in pattern.findall(line)}

    def table(self, position: int, table: str) -> Table:
        merged: Table = {}
        for changes in reversed(list(self._layers(position, table))):
            merged.update(changes)
        return {key: value for key, value in merged.items() if value is not None}

    def tables(self, position: int) -> Tables:
        names = sorted({name for each in self.stored for name in each.lines} - {MOVES})
        return {name: table for name in names if (table := self.table(position, name))}

    def moves(self, position: int) -> dict[str, str]:
        """Old addresses mapped to new, from the previous release to this one."""
        stored = self.stored[position]
        return (stored.table(MOVES) or {}) if MOVES in stored.lines else {}

    def describe(self, mask: int) -> str:
        """A set of releases as people write it: `0.11.0 to 0.19.1, 0.24.0`."""
        runs: list[list[int]] = []
        for position in positions(mask):
            if runs and runs[-1][1] == position - 1:
                runs[-1][1] = position
            else:
                runs.append([position, position])
        names = self.releases
        return ", ".join(names[a] if a == b else f"{names[a]} to {names[b]}" for a, b in runs)

    def names(self, mask: int) -> list[str]:
        return [self.releases[position] for position in positions(mask)]

    def _layers(self, position: int, table: str) -> Iterator[Table]:
        """The changes that make up a table in one release, the latest first."""
        layer: int | None = position
        while layer is not None:
            stored = self.stored[layer]
            if table in stored.lines:
                changes = stored.table(table)
                if changes is None:
                    return
                yield changes
            layer = self._bases[layer]

    def _changes_to(self, table: str) -> list[Table | None]:
        if table not in self._changes:
            unchanged: Table = {}
            self._changes[table] = [
                each.table(table) if table in each.lines else unchanged for each in self.stored
            ]
        return self._changes[table]
