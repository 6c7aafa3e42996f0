"""Tell which definitions moved, or were renamed, from one release to the next.

A shared name proves nothing: the new definition must be new in this release and resemble the old
one, or have the very same body.
"""

import difflib
from collections import Counter, defaultdict

from .entries import ClassEntry, Entry, FunctionEntry, is_definition
from .facts import FINGERPRINT, MODULES, Tables, entries_of
from .index import Index
from .query.api import Api
from .signatures import parameter_name
from .store import Header, encode
from .symbols import Symbol

_ALIKE = 0.34  # the share of parameters or members that a moved definition keeps
_ALIKE_IF_RENAMED = 0.8
# Functions that do different things often take the same few parameters.
_FEWEST_TRAITS_IF_RENAMED = {"class": 4, "def": 24, "var": 1}
_ALIKE_NAMES = 0.6
_MOST_NAMESAKES = 3  # more, and the name is one like `logger` or `T`

# Renames that came with too much change to be recognised, read from vLLM's source.
_KNOWN_RENAMES = {
    "vllm.config.compilation:CompilationLevel": "vllm.config.compilation:CompilationMode",
}


class _Release:
    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.homes: dict[str, list[str]] = defaultdict(list)
        self.entries = {name: entries_of(tables.get(name, {})) for name in sorted(tables[MODULES])}
        for module, entries in self.entries.items():
            for key, entry in entries.items():
                if key.isidentifier() and is_definition(entry) and not key.startswith("__"):
                    self.homes[key].append(module)
        self.defined = {Symbol(home, name) for name, homes in self.homes.items() for home in homes}

    def entry(self, symbol: Symbol) -> Entry | None:
        return self.entries.get(symbol.module, {}).get(symbol.name)

    def kind(self, symbol: Symbol) -> str:
        return self.entries[symbol.module][symbol.name].kind

    def has_bases(self, symbol: Symbol) -> bool:
        entry = self.entry(symbol)
        return isinstance(entry, ClassEntry) and bool(entry.bases)

    def fingerprint(self, symbol: Symbol) -> str | None:
        return self.tables[symbol.module].get(symbol.name + FINGERPRINT)

    def traits(self, symbol: Symbol) -> set[str]:
        """A function's parameters, or a class's members."""
        match self.entry(symbol):
            case ClassEntry():
                prefix, keys = f"{symbol.name}.", self.entries[symbol.module]
                return {key.removeprefix(prefix) for key in keys if key.startswith(prefix)}
            case FunctionEntry(params=params):
                return set(map(parameter_name, params or ())) - {"*", "/"}
        return set()


def find_moves(old_tables: Tables, new_tables: Tables) -> dict[str, str]:
    """Old addresses mapped to new, for top-level definitions and for modules."""
    matcher = _Matcher(_Release(old_tables), _Release(new_tables))
    moves = matcher.definitions()
    return {str(old): str(new) for old, new in sorted({**moves, **matcher.modules()}.items())}


class _Matcher:
    def __init__(self, old: _Release, new: _Release) -> None:
        self.old, self.new = old, new
        header = Header(release="0", previous=None, is_delta=False)
        self.api = Api(Index([encode(header, new.tables)]))
        self.arrived = new.defined - old.defined
        self.moves: dict[Symbol, Symbol] = {}
        self.destinations: dict[str, Counter[str]] = defaultdict(Counter)

    def definitions(self) -> dict[Symbol, Symbol]:
        pending = sorted(self.old.defined - self.new.defined)
        for step in (self._forwarded, self._same_name, self._with_its_module, self._renamed):
            found = {old: new for old in pending if (new := step(old))}
            if step == self._renamed:  # one of several can't be told from the others
                claims = Counter(found.values())
                found = {old: new for old, new in found.items() if claims[new] == 1}
            self.moves.update(found)
            self.arrived -= set(found.values())
            for old, new in found.items():
                self.destinations[old.module][new.module] += 1
            pending = [old for old in pending if old not in found]
        for old in self.old.defined & self.new.defined:
            # `Old = New` still defines the old name, but as an alias.
            is_alias = self.old.kind(old) != "var" and self.new.kind(old) == "var"
            if is_alias and (new := self._forwarded(old)) and new != old:
                self.moves[old] = new
        return self.moves

    def modules(self) -> dict[Symbol, Symbol]:
        """A module moved if most of its definitions went to one module that is new."""
        before, after = self.old.tables[MODULES], self.new.tables[MODULES]
        sizes = Counter(symbol.module for symbol in self.old.defined)
        moves = {}
        for module in before.keys() - after.keys():
            for destination, count in self.destinations[module].items():
                if destination not in before and 2 * count > sizes[module]:
                    moves[Symbol(module)] = Symbol(destination)
        return moves

    def _forwarded(self, old: Symbol) -> Symbol | None:
        """vLLM says so itself: the old address imports the name from its new one."""
        known = _KNOWN_RENAMES.get(str(old))
        found = self.api.names.find(old) or (Symbol.parse(known) if known else None)
        is_defined = found and is_definition(self.new.entry(found))
        return found if is_defined else None

    def _namesakes(self, old: Symbol) -> list[Symbol]:
        found = (Symbol(home, old.name) for home in self.new.homes.get(old.name, ()))
        return [new for new in found if self.new.kind(new) == self.old.kind(old)]

    def _same_name(self, old: Symbol) -> Symbol | None:
        namesakes = self._namesakes(old)
        if fingerprint := self.old.fingerprint(old):
            twins = [new for new in namesakes if self.new.fingerprint(new) == fingerprint]
            if twins:
                return max(twins, key=lambda new: (new in self.arrived, _path_likeness(old, new)))
        if len(self.old.homes[old.name]) > _MOST_NAMESAKES:
            return None
        alike = [n for n in namesakes if n in self.arrived and self._likeness(old, n) >= _ALIKE]
        return max(
            alike,
            key=lambda new: (self._likeness(old, new), _path_likeness(old, new)),
            default=None,
        )

    def _with_its_module(self, old: Symbol) -> Symbol | None:
        """A common name, or a rewritten definition, went where its neighbours went."""
        if old.name == "logger" and old.module in self.new.tables[MODULES]:
            return None
        votes = self.destinations[old.module]
        found = [n for n in self._namesakes(old) if n in self.arrived and votes[n.module]]
        return max(found, key=lambda new: votes[new.module], default=None)

    def _renamed(self, old: Symbol) -> Symbol | None:
        kind, fingerprint = self.old.kind(old), self.old.fingerprint(old)
        nearby = {old.module, *self.destinations[old.module]}
        found = []
        for new in self.arrived:
            is_public_form = new.name.lstrip("_") == old.name.lstrip("_") and new.name != old.name
            if self.new.kind(new) != kind:
                continue
            if fingerprint and self.new.fingerprint(new) == fingerprint:
                if self.old.traits(old) == self.new.traits(new):
                    found.append(new)
            elif new.module in nearby and (
                self._likeness(old, new) >= _ALIKE if is_public_form else self._is_alike(old, new)
            ):
                found.append(new)
        return found[0] if len(found) == 1 else None

    def _is_alike(self, old: Symbol, new: Symbol) -> bool:
        # A class that loses its bases has become a mixin, and something else has taken its place.
        return (
            (self.new.has_bases(new) or not self.old.has_bases(old))
            and len(self.old.traits(old)) >= _FEWEST_TRAITS_IF_RENAMED[self.old.kind(old)]
            and self._likeness(old, new) >= _ALIKE_IF_RENAMED
            and difflib.SequenceMatcher(None, old.name, new.name).ratio() >= _ALIKE_NAMES
        )

    def _likeness(self, old: Symbol, new: Symbol) -> float:
        before, after = self.old.traits(old), self.new.traits(new)
        return len(before & after) / len(before | after) if before or after else 1.0


def _path_likeness(old: Symbol, new: Symbol) -> float:
    return difflib.SequenceMatcher(None, old.module[::-1], new.module[::-1]).ratio()
