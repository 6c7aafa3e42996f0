"""The backend's modules together. Nothing here depends on a release.

This is the one door through which a module is read, and it notes each read on the trail.
"""

import functools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

from ...index.model.symbols import Symbol
from ..model.terms import UNREAD, Term, choice
from ..model.uses import AttributeUses, CallUses, ClassDefinition, ScannedModule, Site, Store
from .grafts.table import Grafts
from .tables import NO_EARLIER_RUN, Earlier, Tables
from .watching import ATTRIBUTES_BY_NAME, CALLS_BY_NAME, MODULES, HasScan, Watched, WatchedModule

_MOST_ASSIGNMENTS = 8


class Backend:
    def __init__(
        self,
        scans: Mapping[str, HasScan],
        tests: Collection[str] = (),
        earlier: Earlier = NO_EARLIER_RUN,
        patch_helpers: Collection[str] = (),
    ) -> None:
        views = {name: cast(ScannedModule, WatchedModule(name, e)) for name, e in scans.items()}
        self.modules: Mapping[str, ScannedModule] = Watched(MODULES, views)
        self.tables, self._tests = Tables(list(views.values()), earlier), tests
        gathered = self.tables.gathered
        self._calling = gathered("calling", lambda each: _under(sorted(each.called), each))
        self._mentioning = gathered("mentioning", lambda each: _under(each.mentions, each))
        self._storing = gathered("storing", lambda each: _under(each.stores, each))
        self._injecting = gathered("injecting", lambda each: _under(sorted(each.injected), each))
        self._starring = gathered("starring", lambda each: _under(each.stars, each))
        self._importing = gathered("importing", _imports_in)
        self._definers = gathered("definers", _members_in)
        self.grafts = Grafts(self, self.tables, patch_helpers)

    @property
    def called(self) -> Collection[str]:
        """The last names of all that it calls, other than through `super()`."""
        return self._calling()

    def is_mentioned(self, name: str) -> bool:
        return name in self._mentioning()

    def has_name(self, name: str) -> bool:
        """Whether it uses, sets or defines something of this name."""
        return self.is_mentioned(name) or name in self._storing() or name in self._definers()

    def imports(self, address: Symbol) -> bool:
        return address in self._importing()

    def imports_all_of(self, module: str) -> bool:
        return module in self._starring()

    def mentioning(self, name: str) -> Sequence[str]:
        """The modules that use the name."""
        return self._mentioning().get(name, ())

    def mentions(self, name: str) -> Iterator[Site]:
        for module in self.mentioning(name):
            yield from self.modules[module].mentions[name]

    def calls_named(self, name: str) -> Iterator[CallUses]:
        """Its calls of anything whose last name is this."""
        for module in self.mentioning(name):
            yield from self.calls_in(module, name)

    def calls_in(self, module: str, name: str) -> Sequence[CallUses]:
        """Those of `calls_named` that one module has."""
        by_name: Mapping[str, Sequence[CallUses]] = getattr(self.modules[module], CALLS_BY_NAME)
        return by_name.get(name, ())

    def attributes_in(self, module: str, name: str) -> Sequence[AttributeUses]:
        """One module's reads of attributes of this name."""
        view = self.modules[module]
        by_name: Mapping[str, Sequence[AttributeUses]] = getattr(view, ATTRIBUTES_BY_NAME)
        return by_name.get(name, ())

    @property
    def stored_names(self) -> Collection[str]:
        """The attributes that it assigns to, on any object."""
        return self._storing()

    def stores(self, name: str) -> Iterator[Store]:
        """With those that a helper makes from a patch class."""
        yield from self.written_stores(name)
        yield from self.grafts.stores(name)

    def written_stores(self, name: str) -> Iterator[Store]:
        for module in self._storing().get(name, ()):
            yield from self.modules[module].stores[name]

    def definers(self, name: str) -> Sequence[Symbol]:
        """Its classes that have a member of this name."""
        return self._definers().get(name, ())

    def definition(self, cls: Symbol) -> ClassDefinition | None:
        module = self.modules.get(cls.module)
        return module.classes.get(cls.name) if module else None

    def term_of(self, symbol: Symbol) -> Term:
        """What one of its functions returns, or what one of its classes' attributes is given."""
        module = self.modules.get(symbol.module)
        if module is None:
            return UNREAD
        if symbol.name in module.results:
            return module.results[symbol.name]
        values = list(dict.fromkeys(module.assigned.get(symbol.name, [UNREAD])))
        return functools.reduce(functools.partial(choice, UNREAD), values[:_MOST_ASSIGNMENTS])

    def failure_of(self, function: Symbol) -> Term:
        """The condition on which one of its functions raises."""
        module = self.modules.get(function.module)
        return module.failures.get(function.name, UNREAD) if module else UNREAD

    def injections(self, module: str, importer: str = "") -> list[str]:
        """Among the module and the packages around it, those that it puts into `sys.modules`."""
        return [
            name
            for name, sources in self._injecting().items()
            if f"{module}.".startswith(f"{name}.")
            and any(self._reaches(each, importer) for each in sources)
        ]

    def stores_for(self, name: str, importer: str) -> Iterator[Store]:
        """Those of `stores` that may have run when a module imports the name."""
        for module in self._storing().get(name, ()):
            if self._reaches(module, importer):
                yield from self.modules[module].stores[name]
        for store in self.grafts.stores(name):
            if self._reaches(store.place.site.unit.module, importer):
                yield store

    def _reaches(self, source: str, importer: str) -> bool:
        """What a test puts in place is there for tests only."""
        return source not in self._tests or importer in self._tests


def _under(keys: Iterable[Any], module: ScannedModule) -> list[tuple[Any, str]]:
    return [(key, module.name) for key in keys]


def _imports_in(module: ScannedModule) -> list[tuple[Symbol, str]]:
    return _under((each.address for each in module.imports), module)


def _members_in(module: ScannedModule) -> Iterator[tuple[str, Symbol]]:
    for key in module.table:
        owner, _, name = key.rpartition(".")
        if owner:
            yield name, Symbol(module.name, owner)
