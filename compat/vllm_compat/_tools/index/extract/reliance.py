"""What vLLM relies on: the classes that it builds from a variable, derives from, and reads."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from ..model.entries import ClassEntry, Entries, ImportEntry, VariableEntry
from ..model.facts import BUILDS, HEIRS, UNREAD_NAMES, Tables
from ..model.symbols import Symbol
from .areas import is_a_model, is_vendored
from .usage import Usage

_CLASS_VARIABLE = re.compile(r"(?!(get|resolve)_)\w+(_cls|_class|Cls|_factory|_parser)(_obj)?")


def reliance_tables(entries: Mapping[str, Entries], usages: Mapping[str, Usage]) -> Tables:
    """Both mappings are by module."""
    tables: Tables = defaultdict(dict)
    read = set[str]().union(*(usage.reads for usage in usages.values()))
    for module, usage in usages.items():
        if is_vendored(module) or is_a_model(module):
            continue
        for call in usage.calls:
            if _CLASS_VARIABLE.fullmatch(call.name):
                tables[BUILDS][str(call._replace(receiver=module))] = 1
        for base, heir in _inheritances(module, entries[module]):
            tables[HEIRS][f"{base} {heir}"] = 1
        for key, entry in entries[module].items():
            owner, _, name = key.rpartition(".")
            if owner and isinstance(entry, VariableEntry) and name not in read:
                tables[UNREAD_NAMES][name] = 1
    return dict(tables)


def _inheritances(module: str, entries: Entries) -> Iterator[tuple[str, Symbol]]:
    """The name under which each of vLLM's bases was defined, with the class derived from it."""
    for key, entry in entries.items():
        for base in entry.bases if isinstance(entry, ClassEntry) else ():
            bound = entries.get(base)
            if isinstance(bound, ClassEntry):
                yield base, Symbol(module, key)
            elif isinstance(bound, ImportEntry) and bound.source.module.startswith("vllm."):
                yield bound.source.name, Symbol(module, key)
