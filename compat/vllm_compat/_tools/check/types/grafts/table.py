"""All of the backend's grafts, by name and by definition. Nothing here depends on a release."""

from collections.abc import Collection, Iterator

from ....index.model.symbols import Symbol
from ...model.knowledge.calls import Known
from ...model.terms import Defined, probes_for, text_of
from ...model.uses import Place, ScannedModule, Store
from ..tables import Tables
from .assignments import grafts_by
from .declared import DeclaredHelpers
from .loops import Loops
from .names import Code, Names
from .records import Graft, Host, Rank


class Grafts:
    def __init__(self, code: Code, tables: Tables, helpers: Collection[str]) -> None:
        self._code, self.names = code, Names(code)
        self._loops, self._declared = Loops(self.names), DeclaredHelpers(self.names, helpers)
        self._table = tables.gathered("grafts", self._entries_by)

    def named(self, name: str) -> list[Graft]:
        return self._grafts(name)

    def defined_in(self, module: str) -> list[Graft]:
        return self._grafts(Symbol(module))

    def hosts(self, definition: Symbol) -> list[Host]:
        """Of a function or a class. A class has those of its methods too."""
        return [each for each in self._table().get(definition, ()) if isinstance(each, Host)]

    def stores(self, name: str) -> Iterator[Store]:
        """The grafts of this name, as the assignments that they amount to."""
        for graft in self.named(name):
            if graft.rank is not Rank.ON_OBJECTS:
                yield self.as_a_store(graft)

    def as_a_store(self, graft: Graft) -> Store:
        member, place = graft.member, self._place(graft)
        value = Defined(member) if self.names.function(member) else self._code.term_of(member)
        return Store(graft.target, "", graft.name, value, place, self._is_read_first(graft))

    def _grafts(self, key: str | Symbol) -> list[Graft]:
        found = self._table().get(key, ())
        return [each for each in dict.fromkeys(found) if isinstance(each, Graft)]

    def _place(self, graft: Graft) -> Place:
        """The member's definition, as code that runs wherever its class or function is used."""
        member = graft.member
        module, owner = self._code.modules[member.module], member.name.rpartition(".")[0]
        if owner:
            methods = (e.place for e in module.methods.get(owner, ()) if e.symbol == member)
            place = next(methods, module.classes[owner].place)
        else:
            place = module.functions[member.name]
        site, unit = place.site, owner or member.name
        if unit in module.units:
            site = site.within(Symbol(member.module, unit))
        if graft.site and graft.site.unit.module == member.module:
            site = site.under(*(each for each in graft.site.guard if each not in site.guard))
        return place._replace(site=site)

    def _is_read_first(self, graft: Graft) -> bool:
        """Whether the patch's module saves the original, and so can't be what creates it."""
        return any(
            self.names.resolved(attribute.owner) is graft.target
            and not site.unit.name
            and not site.catches
            and not probes_for(site.guard, graft.name)
            for attribute, places in self._code.attributes_in(graft.member.module, graft.name)
            for site in (each.site for each in places)
        )

    def _entries_by(self, module: ScannedModule) -> Iterator[tuple[str | Symbol, Graft | Host]]:
        for each in self._made_by(module):
            if isinstance(each, Graft):
                yield from ((each.name, each), (Symbol(each.member.module), each))
            else:
                home, name = each.definition
                yield Symbol(home, name.partition(".")[0]), each

    def _made_by(self, module: ScannedModule) -> Iterator[Graft | Host]:
        for call in module.known_calls.get(Known.SETATTR.name, ()):
            if len(call.positional) == 3 and not text_of(call.positional[1].value):
                yield from self._loops.grafts(call)
        for stores in module.stores.values():
            for store in stores:
                yield from grafts_by(self.names, store)
        yield from self._declared.grafts_in(module)
