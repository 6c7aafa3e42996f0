"""The tables that gather over all modules, kept current as modules come and go."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from ..model.entries import ImportEntry, ModuleEntry, encode_module
from ..model.facts import HOMES, MODULES, Tables
from .calls import usage_notes, usage_rows
from .notes import Details, Kind, Note, Row, details_of
from .release import ModuleFacts
from .reliance import reliance_notes, reliance_rows

Tally = dict[str, dict[Note, int]]
"""For each name, the notes about it, each with the number of modules that make it."""


def notes_of(module: ModuleFacts) -> list[Note]:
    notes = {
        *_module_notes(module),
        *usage_notes(module.name, module.entries, module.usage),
        *reliance_notes(module.name, module.entries, module.usage),
    }
    return list(notes)


def _module_notes(module: ModuleFacts) -> Iterator[Note]:
    yield module.name, Kind.MODULE.value, module.info
    parent = module.name
    while parent := parent.rpartition(".")[0]:
        yield parent, Kind.PARENT.value
    for name, entry in module.entries.items():
        if name.isidentifier() and not isinstance(entry, ImportEntry):
            yield name, Kind.HOME.value, module.name


def _module_rows(name: str, details: Details) -> Iterator[Row]:
    if details[Kind.MODULE]:
        [(info,)] = details[Kind.MODULE]
        yield Row(MODULES, name, encode_module(info))
    elif details[Kind.PARENT]:  # a namespace package
        yield Row(MODULES, name, encode_module(ModuleEntry(is_package=True)))
    if homes := details[Kind.HOME]:
        yield Row(HOMES, name, sorted(module for (module,) in homes))


def retally(tally: Tally, gone: Iterable[Note], come: Iterable[Note]) -> Tables:
    """Bring the tally up to date, and give the rows that change. None drops a row."""
    earlier: dict[str, set[Note]] = {}
    for notes, step in ((come, 1), (gone, -1)):
        for note in notes:
            name = note[0]
            if name not in earlier:
                earlier[name] = set(tally.setdefault(name, {}))
            counts = tally[name]
            counts[note] = count = counts.get(note, 0) + step
            if not count:
                del counts[note]

    changes: Tables = defaultdict(dict)
    for name, before in earlier.items():
        now = tally[name] or tally.pop(name)
        if now.keys() != before:
            old, new = _rows(name, before), _rows(name, now)
            for table, key in old.keys() | new.keys():
                if old.get((table, key)) != new.get((table, key)):
                    changes[table][key] = new.get((table, key))
    return changes


def _rows(name: str, notes: Iterable[Note]) -> dict[tuple[str, str], Any]:
    if not (details := details_of(notes)):
        return {}
    sources = (_module_rows, usage_rows, reliance_rows)
    return {(row.table, row.key): row.value for rows in sources for row in rows(name, details)}
