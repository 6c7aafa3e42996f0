"""The backend's modules together. Nothing here depends on a release."""

import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from ...index.model.symbols import Symbol
from ..model.memo import once
from ..model.terms import UNREAD, Term, choice, last_name_of
from ..model.uses import CallUses, ClassDefinition, ScannedModule, Site, Store

_MOST_ASSIGNMENTS = 8


class Backend:
    def __init__(self, modules: Mapping[str, ScannedModule], tests: Collection[str] = ()) -> None:
        self.modules, self._tests = modules, tests

    @functools.cached_property
    def called(self) -> set[str]:
        """The last names of all that it calls, other than through `super()`."""
        return set().union(*(module.called for module in self.modules.values()))

    def is_mentioned(self, name: str) -> bool:
        return name in self._mentioning

    def has_name(self, name: str) -> bool:
        """Whether it uses, sets or defines something of this name."""
        return self.is_mentioned(name) or name in self._storing or name in self._definers

    def mentions(self, name: str) -> Iterator[Site]:
        for module in self._mentioning.get(name, ()):
            yield from module.mentions[name]

    def calls_named(self, name: str) -> Iterator[CallUses]:
        """Its calls of anything whose last name is this."""
        for module in self._mentioning.get(name, ()):
            yield from self._calls_by_name(module.name).get(name, ())

    @once
    def _calls_by_name(self, module: str) -> dict[str, list[CallUses]]:
        found = defaultdict(list)
        for uses in self.modules[module].calls:
            found[last_name_of(uses.function)].append(uses)
        return found

    @property
    def stored_names(self) -> Iterable[str]:
        """The attributes that it assigns to, on any object."""
        return self._storing.keys()

    def stores(self, name: str) -> Iterator[Store]:
        for module in self._storing.get(name, ()):
            yield from module.stores[name]

    def definers(self, name: str) -> list[Symbol]:
        """Its classes that have a member of this name."""
        return self._definers.get(name, [])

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
        sources = (each for each in self._injecting if self._reaches(each, importer))
        injected = {name for each in sources for name in each.injected}
        return [each for each in injected if f"{module}.".startswith(f"{each}.")]

    def stores_for(self, name: str, importer: str) -> Iterator[Store]:
        """Those of `stores` that may have run when a module imports the name."""
        for module in self._storing.get(name, ()):
            if self._reaches(module, importer):
                yield from module.stores[name]

    def _reaches(self, source: ScannedModule, importer: str) -> bool:
        """What a test puts in place is there for tests only."""
        return source.name not in self._tests or importer in self._tests

    @functools.cached_property
    def _injecting(self) -> list[ScannedModule]:
        return [module for module in self.modules.values() if module.injected]

    @functools.cached_property
    def _mentioning(self) -> dict[str, list[ScannedModule]]:
        return self._by_name(lambda module: module.mentions)

    @functools.cached_property
    def _storing(self) -> dict[str, list[ScannedModule]]:
        return self._by_name(lambda module: module.stores)

    @functools.cached_property
    def _definers(self) -> dict[str, list[Symbol]]:
        definers = defaultdict(list)
        for module in self.modules.values():
            for key in module.table:
                owner, _, name = key.rpartition(".")
                if owner:
                    definers[name].append(Symbol(module.name, owner))
        return dict(definers)

    def _by_name(
        self, names_in: Callable[[ScannedModule], Iterable[str]]
    ) -> dict[str, list[ScannedModule]]:
        found = defaultdict(list)
        for module in self.modules.values():
            for name in names_in(module):
                found[name].append(module)
        return dict(found)
