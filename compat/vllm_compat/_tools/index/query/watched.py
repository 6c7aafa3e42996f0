"""An index that notes each part that is read, and the parts that a source tree's change touches.

What it has no name for counts as a read of everything, so a new way of asking is slow at worst.
"""

import dataclasses
import sys
from collections.abc import Iterator
from typing import Any

from ..model.entries import ClassEntry, Entry, ModuleEntry
from ..model.facts import HOMES, MODULES, Table
from ..model.releases import Releases
from ..model.symbols import Symbol
from ..model.timelines import Timeline
from ..storage.index import Index
from .trail import note

ANYTHING = "@anything"
LABELS = "@labels"
# The name of a part of a table is the table's, and then one of these or a function's result below.
SUBJECTS = "*"
"""The list of what the keys are about."""
_KEYS = "?"
_WHOLE = ""
_LISTS = ("fields", "all")  # as they are stored: what an outline leaves out


class WatchedIndex:
    """Stands in for an `Index`."""

    def __init__(self, index: Index) -> None:
        self.plain = index
        self.tables_read: set[str] = set()
        # These are the same whatever a tree holds.
        self.everywhere, self.added, self.previous = index.everywhere, index.added, index.previous
        self.knowing, self.versions, self.position = index.knowing, index.versions, index.position

    def __getattr__(self, name: str) -> object:
        note(ANYTHING)
        return getattr(self.plain, name)

    def note(self, table: str, part: str) -> None:
        self.tables_read.add(table)
        note(sys.intern(table + part))

    @property
    def releases(self) -> list[str]:
        note(LABELS)
        return self.plain.releases

    def describe(self, releases: Releases) -> str:
        note(LABELS)
        return self.plain.describe(releases)

    def names(self, releases: Releases) -> list[str]:
        note(LABELS)
        return self.plain.names(releases)

    def timeline(self, table: str, key: str) -> Timeline[Any]:
        self.note(table, _value(key))
        return self.plain.timeline(table, key)

    def entry_timeline(self, symbol: Symbol) -> Timeline[Entry | None]:
        self.note(symbol.module, _value(symbol.name))
        return self.plain.entry_timeline(symbol)

    def module_timeline(self, name: str) -> Timeline[ModuleEntry | None]:
        self.note(MODULES, _value(name))
        return self.plain.module_timeline(name)

    def homes(self, name: str) -> list[str]:
        self.note(HOMES, _value(name))
        return self.plain.homes(name)

    def members(self, cls: Symbol) -> list[str]:
        self.note(cls.module, keys_about(cls.name))
        return self.plain.members(cls)

    def keys(self, table: str) -> set[str]:
        self.note(table, _KEYS)
        return self.plain.keys(table)

    def names_in(self, module: str) -> list[str]:
        self.note(module, _KEYS)
        return self.plain.names_in(module)

    def table(self, position: int, table: str) -> Table:
        self.note(table, _WHOLE)
        return self.plain.table(position, table)


def unwatched(index: Index) -> Index:
    """Whoever reads this must say what was read, with `note_part`."""
    either: object = index
    return either.plain if isinstance(either, WatchedIndex) else index


def note_part(index: Index, table: str, part: str) -> None:
    either: object = index
    if isinstance(either, WatchedIndex):
        either.note(table, part)


def outline(entry: Entry | None) -> Entry | None:
    """Without a class's fields. They change often, and most who ask about it read none."""
    if isinstance(entry, ClassEntry) and entry.fields:
        return dataclasses.replace(entry, fields=())
    return entry


def module_outline(entry: ModuleEntry | None) -> ModuleEntry | None:
    """Without its `__all__`, for the same reason."""
    return dataclasses.replace(entry, exported=None) if entry else None


def _value(key: str) -> str:
    return f"={key}"


def outline_of(key: str) -> str:
    return f"~{key}"


def keys_about(subject: str) -> str:
    """The part that lists a class's members, or the keys whose first word is this."""
    return f"?{subject}"


def changed_in(table: str, old: Table, new: Table) -> Iterator[str]:
    """The parts in which two states of a tree's table differ."""
    yield table + _WHOLE
    if set(map(_subject, old)) != set(map(_subject, new)):
        yield table + SUBJECTS
    for key in old.keys() ^ new.keys():
        for part in (_KEYS, keys_about(_subject(key)), _value(key), outline_of(key)):
            yield table + part
    for key in old.keys() & new.keys():
        if old[key] != new[key]:
            yield table + _value(key)
            if _without_lists(old[key]) != _without_lists(new[key]):
                yield table + outline_of(key)


def _subject(key: str) -> str:
    return key.partition(" ")[0] if " " in key else key.rpartition(".")[0]


def _without_lists(stored: object) -> object:
    if isinstance(stored, dict):
        return {key: value for key, value in stored.items() if key not in _LISTS}
    return stored
