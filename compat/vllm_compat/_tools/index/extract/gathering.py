"""The tables that gather over all modules, kept current as modules come and go."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from ..model.entries import ImportEntry, ModuleEntry, encode_module
from ..model.facts import HOMES, MODULES, Tables
from .calls import usage_notes, usage_rows
from .models import hook_notes, hook_rows
from .notes import Details, Kind, Note, Row, details_of
from .release import ModuleFacts
from .reliance import reliance_notes, reliance_rows
from .results import result_notes, result_rows
from .roles import role_notes, role_rows, uses_through
from .stores import pattern_rows, store_notes, stores_through

Tally = dict[str, dict[Note, int]]
"""For each name, the notes about it, each with the number of modules or names that make it."""


def notes_of(module: ModuleFacts) -> list[Note]:
    notes = {
        *_module_notes(module),
        *usage_notes(module.name, module.entries, module.usage),
        *reliance_notes(module.name, module.entries, module.usage),
        *hook_notes(module.name, module.entries, module.usage),
        *role_notes(module.name, module.entries, module.scopes),
        *result_notes(module.name, module.entries, module.scopes),
        *store_notes(module.name, module.scopes),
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
    _count(tally, earlier, gone, come)
    implied_before: list[Note] = []
    implied_now: list[Note] = []
    for name, before in earlier.items():
        if tally[name].keys() != before:
            implied_before += _implied(before)
            implied_now += _implied(tally[name])
    _count(tally, earlier, implied_before, implied_now)

    changes: Tables = defaultdict(dict)
    for name, before in earlier.items():
        now = tally[name] or tally.pop(name)
        if now.keys() != before:
            old, new = _rows(name, before), _rows(name, now)
            for table, key in old.keys() | new.keys():
                if old.get((table, key)) != new.get((table, key)):
                    changes[table][key] = new.get((table, key))
    return changes


def _count(
    tally: Tally, earlier: dict[str, set[Note]], gone: Iterable[Note], come: Iterable[Note]
) -> None:
    """`earlier` gets the notes that each name had before it was first touched."""
    for notes, step in ((come, 1), (gone, -1)):
        for note in notes:
            name = note[0]
            if name not in earlier:
                earlier[name] = set(tally.setdefault(name, {}))
            counts = tally[name]
            counts[note] = count = counts.get(note, 0) + step
            if not count:
                del counts[note]


def _implied(notes: Iterable[Note]) -> set[Note]:
    details = details_of(notes)
    return {*uses_through(details), *stores_through(details)}


def _rows(name: str, notes: Iterable[Note]) -> dict[tuple[str, str], Any]:
    if not (details := details_of(notes)):
        return {}
    sources = (
        _module_rows,
        usage_rows,
        reliance_rows,
        role_rows,
        result_rows,
        hook_rows,
        pattern_rows,
    )
    return {(row.table, row.key): row.value for rows in sources for row in rows(name, details)}
