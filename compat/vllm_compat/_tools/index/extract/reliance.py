"""What vLLM relies on: the classes that it builds from a variable, derives from, and reads."""

import re
from collections.abc import Iterator

from ..model.entries import ClassEntry, Entries, ImportEntry, VariableEntry
from ..model.facts import BUILDS, HEIRS, UNREAD_NAMES
from ..model.symbols import Symbol
from .areas import is_a_model, is_vendored
from .notes import Details, Kind, Note, Row
from .usage import Usage

_CLASS_VARIABLE = re.compile(r"(?!(get|resolve)_)\w+(_cls|_class|Cls|_factory|_parser)(_obj)?")


def reliance_notes(module: str, entries: Entries, usage: Usage) -> Iterator[Note]:
    if is_vendored(module) or is_a_model(module):
        return
    for call in usage.calls:
        if _CLASS_VARIABLE.fullmatch(call.name):
            yield call.name, Kind.BUILD.value, str(call._replace(receiver=module))
    for base, heir in _inheritances(module, entries):
        yield base, Kind.HEIR.value, f"{base} {heir}"
    for key, entry in entries.items():
        owner, _, name = key.rpartition(".")
        if owner and isinstance(entry, VariableEntry):
            yield name, Kind.FIELD.value


def reliance_rows(name: str, details: Details) -> Iterator[Row]:
    for (key,) in details[Kind.BUILD]:
        yield Row(BUILDS, key, 1)
    for (key,) in details[Kind.HEIR]:
        yield Row(HEIRS, key, 1)
    if details[Kind.FIELD] and not details[Kind.READ]:
        yield Row(UNREAD_NAMES, name, 1)


def _inheritances(module: str, entries: Entries) -> Iterator[tuple[str, Symbol]]:
    """The name under which each of vLLM's bases was defined, with the class derived from it."""
    for key, entry in entries.items():
        for base in entry.bases if isinstance(entry, ClassEntry) else ():
            bound = entries.get(base)
            if isinstance(bound, ClassEntry):
                yield base, Symbol(module, key)
            elif isinstance(bound, ImportEntry) and bound.source.module.startswith("vllm."):
                yield bound.source.name, Symbol(module, key)
