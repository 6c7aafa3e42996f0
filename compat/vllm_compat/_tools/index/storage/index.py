"""All the releases together: what one key of one table holds in each of them."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from packaging.version import InvalidVersion, Version

from ...._core.releases import parse_release
from ..model.entries import Entries, Entry, ModuleEntry, decode, decode_module
from ..model.facts import (
    FINGERPRINT,
    HOMES,
    MODULES,
    MOVES,
    PROOFS,
    RENAMES,
    SUCCESSORS,
    Fact,
    IndexDataError,
    Table,
    Tables,
    entries_of,
)
from ..model.releases import Releases
from ..model.symbols import Symbol
from ..model.timelines import Timeline, merged
from . import store
from .store import StoredRelease


class _Layer(NamedTuple):
    """What one release's file says about a table."""

    reach: int
    """The bits of that release, and of those that are stored as changes to it."""
    changes: Table | None
    """None if the table was dropped."""


class Index:
    def __init__(self, stored: Iterable[StoredRelease]) -> None:
        """`stored` is in order of age."""
        self.stored = list(stored)
        self.releases = [each.header.release for each in self.stored]
        self.everywhere = Releases.of(range(len(self.stored)))
        self.added = Releases.of(p for p in self.everywhere if self.stored[p].is_added)
        """Those that only this user has, so that the package's own tables know nothing of them."""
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
        self._reach = [1 << position for position in self.everywhere]
        for position in reversed(range(len(self.stored))):
            if (base := self._bases[position]) is not None:
                self._reach[base] |= self._reach[position]
        self._layers: dict[str, list[_Layer]] = {}
        self._timelines: dict[tuple[str, str], Timeline[Any]] = {}
        self._absent: Timeline[Entry | None] = [(int(self.everywhere), None)]
        self._entries: dict[Symbol, Timeline[Entry | None]] = {}
        self._modules: dict[str, Timeline[ModuleEntry | None]] = {}
        self._members: dict[str, dict[str, list[str]]] = {}
        self._keys: dict[str, set[str]] = {}

    @classmethod
    def load(cls, *folders: Path, before: Version | None = None) -> Index:
        """The releases in these folders, by default the package's and then the user's cache."""
        found: dict[Version, StoredRelease] = {}

        def is_wanted(version: Version) -> bool:
            return version not in found and (before is None or version < before)

        for folder in folders or (store.BUNDLED, store.cache_folder()):
            for path in store.release_files(folder):
                if is_wanted(version := Version(store.release_of(path))):
                    found[version] = store.read(path)
            sealed = folder / store.SEALED
            for each in store.read_all(sealed) if sealed.exists() else ():
                if is_wanted(version := Version(each.header.release)):
                    found[version] = each
        return cls(found[version] for version in sorted(found))

    def digest(self) -> str:
        """It differs between any two indexes that hold different facts."""
        # A source tree has the same digest whether it was extracted just now or read back.
        contents = [(each.header, each.header.digest or each.checksum) for each in self.stored]
        return ascii([contents, self.added])

    def versions(self) -> dict[Version, int]:
        """The position of each release that is no source tree."""
        numbered = (pair for pair in enumerate(self.stored) if pair[1].header.digest is None)
        return {Version(each.header.release): position for position, each in numbered}

    def position(self, release: str) -> int:
        known = self.versions()
        with contextlib.suppress(InvalidVersion, KeyError):  # a build, if it is here, is itself
            return known[Version(release)]
        version = parse_release(release)
        if version not in known:
            raise IndexDataError(
                f"vLLM {version} is not in the index, which has releases from {min(known)} to "
                f"{max(known)}. If it exists, pass --fetch, or run "
                f"`vllm-compat index add {Version(release)}`."
            )
        return known[version]

    def including(self, extra: StoredRelease) -> Index:
        """With a source tree, placed after the release that it is closest to."""
        previous = extra.header.previous
        place = self.releases.index(previous) + 1 if previous in self.releases else len(self.stored)
        return Index([*self.stored[:place], extra, *self.stored[place:]])

    def knowing(self, fact: Fact) -> Releases:
        """The releases whose extractor wrote this kind of fact. In the others it is unknown."""
        return Releases.of(p for p in self.everywhere if fact.value in self.stored[p].header.facts)

    def timeline(self, table: str, key: str) -> Timeline[Any]:
        """What a table holds under a key, as it is stored. None stands for absence."""
        if (table, key) not in self._timelines:
            self._timelines[table, key] = merged(self._stretches(table, key))
        return self._timelines[table, key]

    def entry_timeline(self, symbol: Symbol) -> Timeline[Entry | None]:
        if symbol.name not in self.keys(symbol.module):  # as for most members of most bases
            return self._absent
        if symbol not in self._entries:
            self._entries[symbol] = [
                (bits, None if plain is None else decode(plain))
                for bits, plain in merged(self._stretches(symbol.module, symbol.name))
            ]
        return self._entries[symbol]

    def module_timeline(self, name: str) -> Timeline[ModuleEntry | None]:
        if name not in self._modules:
            self._modules[name] = [
                (bits, None if plain is None else decode_module(plain))
                for bits, plain in merged(self._stretches(MODULES, name))
            ]
        return self._modules[name]

    def keys(self, table: str) -> set[str]:
        """The keys that the table has in any release."""
        if table not in self._keys:
            layers = self._layers_of(table)
            self._keys[table] = {key for layer in layers for key in layer.changes or ()}
        return self._keys[table]

    def names_in(self, module: str) -> list[str]:
        """The qualified names that the module has in any release, sorted."""
        return sorted(key for key in self.keys(module) if not key.endswith(FINGERPRINT))

    def modules(self) -> list[str]:
        """Those of any release, sorted."""
        return sorted(self.keys(MODULES))

    def importable_names(self, module: str) -> list[str]:
        """The module's top-level names in any release, and those of what it imports `*` from."""
        sources = {module}
        for _, entry in self.module_timeline(module):
            sources.update(entry.stars if entry else ())
        return sorted({key for each in sources for key in self.keys(each) if key.isidentifier()})

    def members(self, cls: Symbol) -> list[str]:
        """The names that a class has in any release."""
        if cls.module not in self._members:
            self._members[cls.module] = by_owner = defaultdict[str, list[str]](list)
            for key in self.names_in(cls.module):
                owner, _, name = key.rpartition(".")
                if name.isidentifier():
                    by_owner[owner].append(name)
        return self._members[cls.module].get(cls.name, [])

    def homes(self, name: str) -> list[str]:
        """The modules that define a top-level name in any release."""
        return sorted({module for each in self.stored for module in each.homes().get(name, ())})

    def top_level_names(self) -> set[str]:
        return {name for each in self.stored for name in each.homes()}

    def table(self, position: int, table: str) -> Table:
        """One release's table, as it is stored."""
        whole: Table = {}
        for layer in reversed(self._layers_of(table)):
            if position not in Releases(layer.reach):
                continue
            if layer.changes is None:
                whole.clear()
            else:
                whole.update(layer.changes)
        return {key: value for key, value in whole.items() if value is not None}

    def entries(self, position: int, module: str) -> Entries:
        return entries_of(self.table(position, module))

    def tables(self, position: int) -> Tables:
        stored = {name for each in self.stored for name in each.lines}
        names = sorted(stored - {HOMES, MOVES, PROOFS, RENAMES, SUCCESSORS})
        return {name: table for name in names if (table := self.table(position, name))}

    def moves(self, position: int) -> dict[str, str]:
        """Old addresses mapped to new, as stored. `later_moves.py` gives those with proof."""
        return self._own_table(position, MOVES)

    def proofs(self, position: int) -> Table:
        return self._own_table(position, PROOFS)

    def describe(self, releases: Releases) -> str:
        """A set of releases as people write it: `0.11.0 to 0.19.1, 0.24.0`."""
        texts = []
        for run in releases.runs():
            first, last = self.releases[run[0]], self.releases[run[-1]]
            texts.append(first if len(run) == 1 else f"{first} to {last}")
        return ", ".join(texts)

    def names(self, releases: Releases) -> list[str]:
        return [self.releases[position] for position in releases]

    def _own_table(self, position: int, table: str) -> Table:
        """One that is never stored as a delta."""
        stored = self.stored[position]
        return (stored.table(table) or {}) if table in stored.lines else {}

    def _stretches(self, table: str, key: str) -> Iterator[tuple[int, Any]]:
        """Each stored value of a key, with the releases in which nothing later replaces it."""
        pending = int(self.everywhere)
        for reach, changes in self._layers_of(table):
            if (changes is None or key in changes) and reach & pending:
                yield reach & pending, None if changes is None else changes[key]
                pending &= ~reach
        if pending:
            yield pending, None

    def _layers_of(self, table: str) -> list[_Layer]:
        """The latest first."""
        if table not in self._layers:
            self._layers[table] = [
                _Layer(reach, stored.table(table))
                for reach, stored in zip(self._reach[::-1], self.stored[::-1], strict=True)
                if table in stored.lines
            ]
        return self._layers[table]
