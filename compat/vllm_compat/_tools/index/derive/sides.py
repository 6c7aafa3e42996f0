"""One of the two releases between which moves are sought."""

import copy
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ..model.entries import ClassEntry, Entries, Entry, FunctionEntry, VariableEntry
from ..model.facts import FINGERPRINT, MODULES, Tables, bodies_table, entries_of
from ..model.signatures import parameter_name
from ..model.symbols import Symbol
from ..query.api import Api
from ..storage.index import Index
from ..storage.store import held
from .answers import Answers
from .source_facts import SourceFacts, SourceFiles, source_facts

_LONGEST_TRIVIAL_VALUE = 60
_UNKNOWN_DEFAULT = "..."


@dataclass(frozen=True)
class Import:
    module: str
    local_name: str
    source: Symbol


class Side:
    def __init__(self, tables: Tables) -> None:
        self.tables, self._source = tables, SourceFacts()
        self.modules = tables[MODULES].keys()
        self.api = Api(Index([held(tables)]))
        self._entries: dict[str, Entries] = {}
        self._imports_by_name: dict[str, list[Import]] | None = None
        self.homes: dict[str, list[str]] = defaultdict(list)
        for module in sorted(self.modules):
            for name, plain in tables.get(module, {}).items():
                is_own = name.isidentifier() and plain["k"] != "import"
                if is_own and not name.startswith("__") and not plain.get("typing"):
                    self.homes[name].append(module)
        self.defined = {Symbol(home, name) for name, homes in self.homes.items() for home in homes}

    def knowing(self, source: SourceFacts) -> "Side":
        """It shares all that was worked out from the tables alone."""
        side = copy.copy(self)
        side._source, side._imports_by_name = source, None
        return side

    def entries(self, module: str) -> Entries:
        if module not in self._entries:
            self._entries[module] = entries_of(self.tables.get(module, {}))
        return self._entries[module]

    def entry(self, symbol: Symbol) -> Entry | None:
        return self.entries(symbol.module).get(symbol.name)

    def kind(self, symbol: Symbol) -> str:
        return str(self.tables[symbol.module][symbol.name]["k"])

    def origin(self, address: Symbol, *, for_typing: bool = False) -> Symbol | None:
        """The top-level definition of vLLM's that an address leads to."""
        found = self.api.names.find(address, for_typing)
        return found if found in self.defined else None

    def is_unique(self, name: str) -> bool:
        return len(self.homes.get(name, ())) == 1

    def bases(self, symbol: Symbol) -> tuple[str, ...]:
        entry = self.entry(symbol)
        return entry.bases if isinstance(entry, ClassEntry) else ()

    def parameters(self, symbol: Symbol) -> list[str]:
        entry = self.entry(symbol)
        params = entry.params or () if isinstance(entry, FunctionEntry) else ()
        return [name for name in map(parameter_name, params) if name not in ("*", "/")]

    def traits(self, symbol: Symbol) -> set[str]:
        """A function's parameters, or a class's members."""
        return set(self._members(symbol) or self.parameters(symbol))

    def is_abstract(self, symbol: Symbol) -> bool:
        methods = (m for m in self._members(symbol).values() if isinstance(m, FunctionEntry))
        return any("abstractmethod" in name for each in methods for name in each.decorators)

    def fingerprint(self, symbol: Symbol) -> str | None:
        """Only a body that is too long to be alike by chance has one."""
        value = self._source.values.get(symbol, "")
        if len(value) > _LONGEST_TRIVIAL_VALUE:
            return value
        return self.tables[symbol.module].get(symbol.name + FINGERPRINT)

    def body(self, symbol: Symbol) -> object | None:
        """Equal for bodies that differ at most in comments and annotations. None if unknown."""
        hashes = self.tables.get(bodies_table(symbol.module), {})
        entry = self.entry(symbol)
        if isinstance(entry, VariableEntry):
            is_known = entry.default != _UNKNOWN_DEFAULT and not entry.varies
            return self._source.values.get(symbol, entry.default if is_known else None)
        if isinstance(entry, FunctionEntry):
            return hashes.get(symbol.name)
        parts: dict[str, object] = {"": [base.rpartition(".")[2] for base in self.bases(symbol)]}
        for name, member in self._members(symbol).items():
            if isinstance(member, VariableEntry):
                parts[name] = member.default, member.value
            elif isinstance(member, FunctionEntry):
                parts[name] = hashes.get(f"{symbol.name}.{name}")
                if parts[name] is None:
                    return None
        return parts

    def imports_in(self, module: str) -> Iterator[Import]:
        for name, plain in self.tables.get(module, {}).items():
            if name.isidentifier() and plain["k"] == "import":
                yield Import(module, name, Symbol.parse(plain["to"]))
        for source in self._source.imports.get(module, ()):
            yield Import(module, source.name, source)

    def reached(self, module: str, names: set[str]) -> set[Symbol]:
        """The definitions that a module imports, or has itself, under one of these names."""
        addresses = [Symbol(module, name) for name in names]
        addresses += [each.source for each in self.imports_in(module) if each.source.name in names]
        return {found for each in addresses if (found := self.origin(each, for_typing=True))}

    def importers(self, definition: Symbol) -> list[Import]:
        if self._imports_by_name is None:
            self._imports_by_name = self._all_imports()
        named = self._imports_by_name.get(definition.name, ())
        return [each for each in named if self.origin(each.source, for_typing=True) == definition]

    def _all_imports(self) -> dict[str, list[Import]]:
        by_name = defaultdict(list)
        for module in sorted(self.modules):
            for each in self.imports_in(module):
                by_name[each.source.name].append(each)
        return by_name

    def _members(self, symbol: Symbol) -> Entries:
        prefix, entries = f"{symbol.name}.", self.entries(symbol.module)
        return {key[len(prefix) :]: each for key, each in entries.items() if key.startswith(prefix)}


def with_source(
    old: Side, new: Side, before: SourceFiles, after: SourceFiles, answers: Answers | None = None
) -> tuple[Side, Side]:
    """Both or neither, since what only one side's source shows would look like a change."""
    names = {each.name for each in old.defined ^ new.defined} - {"logger"}
    known = answers or Answers()

    def knowing(side: Side, files: SourceFiles) -> Side:
        named = (each for each in side.defined if each.name in names)
        variables = {each for each in named if side.kind(each) == "var"}
        return side.knowing(source_facts(files, variables, known))

    return knowing(old, before), knowing(new, after)


def likeness(before: set[str], after: set[str]) -> float:
    return len(before & after) / len(before | after) if before or after else 1.0
