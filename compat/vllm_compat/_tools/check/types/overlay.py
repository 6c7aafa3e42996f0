"""The backend's modules and this library's base classes, laid over the index."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ...._bridges.addresses import moved_names
from ...._shims.registry import BASE_CLASSES
from ...index.model.entries import ClassEntry, Entry, FunctionEntry
from ...index.model.symbols import UNKNOWN, Symbol
from ..model.knowledge.calls import LIBRARY
from ..model.terms import Global, Term
from .backend import Backend
from .lookup import TypeLookup
from .values import Ref

MOVES = f"{LIBRARY}.moves"


class BackendOverlay:
    def __init__(self, backend: Backend, types: TypeLookup) -> None:
        self._backend, self._types = backend, types
        self.tables: Mapping[str, Mapping[str, Entry]] = _Tables(backend)

    def lookup(self, module: str, name: str, /) -> Symbol | None:
        if module == MOVES:
            if name in moved_names():
                return self._types.moved(Symbol.parse(moved_names()[name]))
            return UNKNOWN if name.startswith("__") else None
        if (module, name) == (LIBRARY, "moves"):
            return Symbol(MOVES)
        if module == LIBRARY or module not in self._backend.modules:
            return Symbol(module, name)
        return self._referent(Global(module, name))

    def bases(self, cls: Symbol, /) -> Sequence[Symbol] | None:
        if cls.module == LIBRARY and cls.name in BASE_CLASSES:
            return [self._types.moved(Symbol.parse(BASE_CLASSES[cls.name].upstream)) or UNKNOWN]
        definition = self._backend.definition(cls)
        if definition is None:
            return None
        return [self._referent(base) for base in definition.bases]

    def _referent(self, term: Term) -> Symbol:
        found = self._types.value(term)
        return found.symbol if isinstance(found, Ref) else UNKNOWN


class _Tables(Mapping[str, Mapping[str, Entry]]):
    """Each lookup goes through the backend, which notes it."""

    def __init__(self, backend: Backend) -> None:
        self._modules, self._base_classes = backend.modules, _base_class_entries()

    def __getitem__(self, name: str) -> Mapping[str, Entry]:
        if name != LIBRARY:
            return self._modules[name].table
        own = self._modules.get(LIBRARY)
        return {**own.table, **self._base_classes} if own else self._base_classes

    def __contains__(self, name: object) -> bool:
        return name == LIBRARY or name in self._modules

    def __iter__(self) -> Iterator[str]:
        return iter({*self._modules, LIBRARY})

    def __len__(self) -> int:
        return len({*self._modules, LIBRARY})


def _base_class_entries() -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for name, base in BASE_CLASSES.items():
        entries[name] = ClassEntry()
        for member in base.adapted:
            entries[f"{name}.{member}"] = FunctionEntry(varies=True)
    return entries
