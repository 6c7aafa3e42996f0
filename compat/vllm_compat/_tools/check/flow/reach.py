"""The releases on which a statement runs.

A unit runs where it is defined and used. Units name each other in cycles, so a search goes back
from the unit that is asked about, and is repeated until its answers stay the same.
"""

from collections.abc import Iterator
from itertools import chain

from ...index.model.releases import NO_RELEASES
from ...index.model.symbols import Symbol
from ..model.doubts import NEVER, Doubt, Reached
from ..model.guards import Required
from ..model.memo import once
from ..model.terms import And, Not, Or, Raises, Term, is_typing_test
from ..model.uses import ScannedModule, Site
from ..types.backend import Backend
from ..types.hierarchy import Hierarchy
from ..types.types import Types
from ..types.values import Ref
from .conditions import Conditions
from .leftovers import Leftovers
from .naming import is_named_after_a_release, is_private
from .pins import Pins
from .unused import Unused

_LONGEST_CHAIN = 60  # of units that name each other; past that, a unit runs everywhere
_INERT_DECORATORS = {"staticmethod", "classmethod", "dataclass"}


class Reach:
    def __init__(
        self,
        backend: Backend,
        types: Types,
        conditions: Conditions,
        hierarchy: Hierarchy,
        pins: Pins,
    ) -> None:
        self._backend, self._conditions, self._hierarchy = backend, conditions, hierarchy
        self._types, self._api, self._pins = types, types.api, pins
        self._leftovers = Leftovers(backend, hierarchy)
        self._unused = Unused(backend, types, hierarchy, self._leftovers)
        self._everywhere = types.api.index.everywhere
        self._always = Reached(self._everywhere, self._everywhere)
        self._settled: dict[Symbol, Reached] = {}
        self._estimates: dict[Symbol, Reached] = {}
        self._visited: set[Symbol] = set()
        self._met_again: set[Symbol] = set()
        self._rooted: set[Symbol] = set()
        """The units to which some chain of uses leads from outside, whatever its guards."""
        self._entries: set[Symbol] = set()
        """Those in a cycle to which none leads. Something unseen has to start it."""
        self._refusals = backend.tables.gathered("refusals", self._refusals_in)
        self._of_a_unit = backend.tables.asked("reach", self._settled_for)

    @once
    def of(self, site: Site) -> Reached:
        return self._guarded(self._of_a_unit(site.unit), site)

    @once
    def caught_by_callers(self, unit: Symbol) -> frozenset[str]:
        """The exceptions that have a fallback wherever the backend names this function."""
        module = self._backend.modules.get(unit.module)
        if module is None or unit.name not in module.functions:
            return frozenset()
        sites = self._backend.mentions(unit.name)
        caught = [site.catches for site in sites if self._may_mean(site.unit, unit)]
        return frozenset.intersection(*caught) if caught else frozenset()

    def _settled_for(self, unit: Symbol) -> Reached | None:
        module = self._backend.modules.get(unit.module)
        if module is None or (unit.name and unit.name not in module.units):
            return None
        if unit not in self._settled:
            self._settle(unit)
        return self._settled[unit]

    def _settle(self, unit: Symbol) -> None:
        self._estimates = {}
        while True:
            before = dict(self._estimates), len(self._rooted)
            self._visited, self._met_again = set(), set()
            self._of_unit(unit, 0)
            if self._met_again and before != (self._estimates, len(self._rooted)):
                continue
            unstarted = self._unstarted()
            if not unstarted:
                break
            self._entries |= unstarted
        self._settled.update({each: self._estimates[each] for each in self._visited})

    def _unstarted(self) -> set[Symbol]:
        """Where a cycle to which no chain of uses leads is likeliest to be entered."""
        if self._met_again <= self._rooted:
            return set()
        unrooted = self._visited - self._rooted - self._entries
        defined = {unit for unit in unrooted if self._is_defined_by_a_root(unit)}
        # As a plugin's `register()` is, though the platform that it names calls a namesake.
        functions = {unit for unit in defined if self._is_a_public_function(unit)}
        return functions or (defined & self._met_again) or defined

    def _is_a_public_function(self, unit: Symbol) -> bool:
        return unit.name in self._backend.modules[unit.module].functions and not is_private(
            unit.name
        )

    def _is_defined_by_a_root(self, unit: Symbol) -> bool:
        if not unit.name:
            return True
        owner = unit.name.rpartition(".")[0]
        units = self._backend.modules[unit.module].units
        return (Symbol(unit.module, owner) if owner else units[unit.name].unit) in self._rooted

    def _root(self, unit: Symbol) -> None:
        """vLLM's call of a method leads to it only if something leads to its class."""
        if self._is_defined_by_a_root(unit):
            self._rooted.add(unit)

    def _of_site(self, site: Site, depth: int) -> Reached:
        return self._guarded(self._of_unit(site.unit, depth), site)

    def _guarded(self, reached: Reached, site: Site) -> Reached:
        for condition in site.guard:
            if not reached.possible:
                break
            reached = reached.both(self._under(condition))
        return reached

    def _under(self, condition: Term) -> Reached:
        if isinstance(condition, Required):
            return self._pins.under(condition)
        return self._conditions.under(condition)

    def _of_unit(self, unit: Symbol, depth: int) -> Reached:
        if unit in self._settled:
            return self._settled[unit]
        if unit in self._visited:
            self._met_again.add(unit)
        else:
            self._visited.add(unit)
            if depth > _LONGEST_CHAIN:
                self._rooted.add(unit)
                found = self._always
            else:
                found = self._defined(unit, depth + 1).both(self._used(unit, depth + 1))
            self._estimates[unit] = self._estimates.get(unit, NEVER).either(found)
        return self._estimates.get(unit, NEVER)

    def _defined(self, unit: Symbol, depth: int) -> Reached:
        if not unit.name:
            if self._types.copies.original(unit.module) is None:
                return self._always
            used = self._api.reader.where(lambda: not self._types.copies.is_replaced(unit.module))
            return Reached(used, used)
        site = self._backend.modules[unit.module].units[unit.name]
        owner, _, name = unit.name.rpartition(".")
        if not owner:
            return self._of_site(site, depth).both(self._unrefused(unit))
        cls = Symbol(unit.module, owner)
        reached = self._of_site(site.within(cls), depth)
        return (
            reached.both(self._doubted(Doubt.REPLACED)) if self._is_replaced(cls, name) else reached
        )

    def _used(self, unit: Symbol, depth: int) -> Reached:
        """Code that is only ever named under guards runs only under them."""
        owner, _, name = unit.name.rpartition(".")
        name = name.partition("@")[0] or unit.module
        used = self._as_an_override(Symbol(unit.module, owner), name) if owner else NEVER
        if not used.possible and self._is_entry(unit, name, is_method=bool(owner)):
            used = self._always
        is_named = bool(used.possible)
        if is_named:
            self._root(unit)
        in_parts = () if unit.name else self._leftovers.sites_naming(name)
        for site in chain(self._backend.mentions(name), in_parts):
            if used.certain == self._everywhere:
                break
            if self._may_mean(site.unit, unit) and not any(map(is_typing_test, site.guard)):
                used, is_named = used.either(self._of_site(site, depth)), True
                if site.unit in self._rooted:
                    self._root(unit)
        if is_named and unit not in self._entries:
            return used
        self._root(unit)
        return self._unnamed(unit, name)

    def _as_an_override(self, cls: Symbol, name: str) -> Reached:
        overriding = self._hierarchy.releases_with(cls, name)
        if not overriding:
            return NEVER
        possible = overriding | self._api.reader.where(lambda: self._api.usage.is_used(name))
        # Another class's private method of the same name is no reason for this one to run.
        return Reached(possible, overriding if is_private(name) else possible, Doubt.UNUSED)

    def _unnamed(self, unit: Symbol, name: str) -> Reached:
        if not unit.name:
            if self._types.copies.original(unit.module):
                return self._always  # it was asked for, though no import points at it yet
            if is_named_after_a_release(unit.module):
                return self._doubted(Doubt.OLD_MODULE)
            is_left_over = self._leftovers.includes(unit.module)
            return self._doubted(Doubt.UNIMPORTED) if is_left_over else self._always
        is_unused = is_private(name) or self._unused.includes(unit)
        return self._doubted(Doubt.UNUSED) if is_unused else self._always

    def _doubted(self, doubt: Doubt) -> Reached:
        return Reached(self._everywhere, NO_RELEASES, doubt)

    def _unrefused(self, cls: Symbol) -> Reached:
        """A class is for none of the releases that a method of it has a function refuse."""
        reached = self._always
        for passes in self._refusals().get(cls, ()):
            reached = reached.both(self._under(passes))
        return reached

    def _refusals_in(self, module: ScannedModule) -> Iterator[tuple[Symbol, Term]]:
        """Each class, with the condition on which such a function lets it pass."""
        for name, methods in module.methods.items():
            for method in methods:
                match self._backend.failure_of(method.symbol):
                    case Or((And((Not(Not(Raises()) as passes),)), *_)):
                        yield Symbol(module.name, name), Required((passes,), method.symbol)

    def _is_replaced(self, cls: Symbol, name: str) -> bool:
        """A patch that has read the original first is likely to call it."""
        return any(
            not store.is_update and Ref(cls) in self._types.possible(store.owner)
            for store in self._backend.stores(name)
        )

    def _may_mean(self, user: Symbol, unit: Symbol) -> bool:
        """Whether a mention of the unit's name, by this user, may be what makes it run."""
        if user.module == unit.module:
            is_inside = not unit.name or f"{user.name}.".startswith(f"{unit.name}.")
            return not is_inside
        # A private helper of the same name in an unrelated module is another helper.
        is_a_helper = unit.name.startswith("_") and "." not in unit.name
        return not is_a_helper or unit.module in self._backend.modules[user.module].mentions

    def _is_entry(self, unit: Symbol, name: str, *, is_method: bool) -> bool:
        """Whether something outside the backend's own code may run it."""
        if not unit.name:
            return "." not in unit.module and not is_named_after_a_release(unit.module)
        if not _INERT_DECORATORS.issuperset(self._api.facts.decorators(unit)):
            return True
        return is_method and not is_private(name) and not self._unused.includes(unit)
