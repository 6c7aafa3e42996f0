"""The releases on which a statement may run."""

from ...index.releases import NO_RELEASES, Releases
from ...index.symbols import Symbol
from ..uses import Site
from .backend import Backend
from .conditions import Conditions
from .hierarchy import Hierarchy
from .types import Types

_LONGEST_CHAIN = 40  # of units that name each other; past that, a unit runs everywhere
_INERT_DECORATORS = {"staticmethod", "classmethod", "dataclass"}


class Reach:
    def __init__(
        self, backend: Backend, types: Types, conditions: Conditions, hierarchy: Hierarchy
    ) -> None:
        self._backend, self._conditions, self._hierarchy = backend, conditions, hierarchy
        self._api, self._everywhere = types.api, types.api.index.everywhere
        self._units: dict[Symbol, Releases] = {}

    def of(self, site: Site, depth: int = 0) -> Releases:
        releases = self._of_unit(site.unit, depth)
        for condition in site.guard:
            if not releases:
                break
            releases &= self._conditions.releases_under(condition)
        return releases

    def _of_unit(self, unit: Symbol, depth: int) -> Releases:
        if unit not in self._units and depth <= _LONGEST_CHAIN:
            self._units[unit] = self._everywhere  # what a cycle sees
            self._units[unit] = self._defined(unit, depth + 1) & self._used(unit, depth + 1)
        return self._units.get(unit, self._everywhere)

    def _defined(self, unit: Symbol, depth: int) -> Releases:
        if not unit.name:
            return self._everywhere
        site = self._backend.modules[unit.module].units[unit.name]
        if owner := unit.name.rpartition(".")[0]:
            site = site.within(Symbol(unit.module, owner))
        return self.of(site, depth)

    def _used(self, unit: Symbol, depth: int) -> Releases:
        """Code that is only ever named under guards runs only under them."""
        owner, _, name = unit.name.rpartition(".")
        name = name.partition("@")[0] or unit.module
        used = NO_RELEASES
        if owner and (
            overriding := self._hierarchy.releases_with(Symbol(unit.module, owner), name)
        ):
            used = overriding | self._api.reader.where(lambda: self._api.usage.is_used(name))
        elif self._is_entry(unit, name, is_method=bool(owner)):
            return self._everywhere
        is_named = bool(used)
        for site in self._backend.mentions(name):
            if used == self._everywhere:
                break
            if self._may_mean(site.unit, unit):
                used |= self.of(site, depth)
                is_named = True
        return used if is_named else self._everywhere

    def _may_mean(self, user: Symbol, unit: Symbol) -> bool:
        """Whether a mention of the unit's name, by this user, may be what makes it run."""
        if user.module == unit.module:
            is_inside = not unit.name or f"{user.name}.".startswith(f"{unit.name}.")
            return not is_inside
        # A private helper of the same name in an unrelated module is another helper.
        is_private = unit.name.startswith("_") and "." not in unit.name
        return not is_private or unit.module in self._backend.modules[user.module].mentions

    def _is_entry(self, unit: Symbol, name: str, *, is_method: bool) -> bool:
        """Whether something outside the backend's own code may run it."""
        if not unit.name:
            return "." not in unit.module
        if not _INERT_DECORATORS.issuperset(self._api.facts.decorators(unit)):
            return True
        return is_method and (not name.startswith("_") or name.endswith("__"))
