"""What holds across a backend's modules: where code runs, and what the backend sets itself."""

import functools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import cast

from packaging.version import Version

from ..index.facts import Call, calls_table
from ..index.index import Index
from ..index.names import Symbol, is_vllm
from ..index.reader import Answer, remembered
from .conditions import Conditions
from .terms import Term
from .uses import ScannedModule, Site, Store


class Project(Conditions):
    def __init__(
        self,
        index: Index,
        modules: Mapping[str, ScannedModule],
        versions: list[Version],
        checked: int,
    ) -> None:
        super().__init__(index, modules, versions)
        self.checked = checked
        self.mentions: dict[str, set[tuple[Symbol, tuple[Term, ...]]]] = defaultdict(set)
        self.called: set[str] = set()
        self.stores: dict[str, list[Store]] = defaultdict(list)
        self.definers: dict[str, list[Symbol]] = defaultdict(list)
        """For each member name, the backend's classes that have it."""
        self.classes = [each.symbol for module in modules.values() for each in module.classes]
        for module in modules.values():
            self.called |= module.called
            for name, places in module.mentions.items():
                self.mentions[name] |= places
            for store in module.stores:
                self.stores[store.name].append(store)
            for key in module.table:
                owner, _, name = key.rpartition(".")
                if owner:
                    self.definers[name].append(Symbol(module.name, owner))
        self._reach: dict[object, int] = {}
        self._history: dict[Symbol, int] = {}
        self._call_keys: dict[str, dict[str, list[str]]] = {}

    def reach_of(self, site: Site) -> int:
        """The releases on which a statement may run."""
        return self._guard_reach(site.guard, self._unit_reach(site.unit))

    def _guard_reach(self, guard: tuple[Term, ...], releases: int) -> int:
        for condition in guard:
            if not releases:
                break
            if condition not in self._reach:
                self._reach[condition] = self.reach(condition)
            releases &= self._reach[condition]
        return releases

    def _unit_reach(self, unit: Symbol, depth: int = 0) -> int:
        """Code that is only ever named under guards runs only under them."""
        everywhere = int(self.index.everywhere)
        if unit in self._reach or depth > 40:
            return self._reach.get(unit, everywhere)
        self._reach[unit] = releases = everywhere  # what a cycle sees
        owner, _, name = unit.name.rpartition(".")
        name = name.partition("@")[0] or unit.module
        if unit.name:
            site = self.modules[unit.module].units[unit]
            outer = Symbol(unit.module, owner) if owner else site.unit
            releases = self._guard_reach(site.guard, self._unit_reach(outer, depth + 1))
        used, is_named = 0, False
        for user, guard in self.mentions.get(name, ()):
            if used == everywhere:
                break
            is_inside = not unit.name or f"{user.name}.".startswith(f"{unit.name}.")
            is_local = user.module == unit.module
            # A private helper of the same name in an unrelated module is another helper.
            is_private = not owner and unit.name.startswith("_")
            is_visible = not is_private or unit.module in self.modules[user.module].mentions
            if not is_inside if is_local else is_visible:
                used |= self._guard_reach(guard, self._unit_reach(user, depth + 1))
                is_named = True
        if owner and (overridden := self.releases_with(Symbol(unit.module, owner), name)):
            used |= overridden | self.where(lambda: self.is_used_by_vllm(name))
        elif not is_named or self._is_entry(unit, name, is_method=bool(owner)):
            used = everywhere
        self._reach[unit] = releases & used
        return releases & used

    def _is_entry(self, unit: Symbol, name: str, *, is_method: bool) -> bool:
        """Whether something outside the backend's own code may run it."""
        if not unit.name:
            return "." not in unit.module
        decorators = set(self.about(unit, "decorators") or ()) - {
            "staticmethod",
            "classmethod",
            "dataclass",
        }
        return bool(decorators) or (is_method and (not name.startswith("_") or name.endswith("__")))

    def vllm_bases(self, cls: Symbol) -> list[Symbol]:
        return [base for base in self.mro(cls) if is_vllm(base.module)]

    def releases_with(self, cls: Symbol, name: str) -> int:
        """The releases in which a vLLM class that this one is or derives from has the member."""
        bases = {
            b
            for _, found in self.across(self.index.everywhere, lambda: self._nearest(cls))
            for b in found
        }
        return functools.reduce(int.__or__, (self.history(base.child(name)) for base in bases), 0)

    @remembered(in_a_cycle=())
    def _nearest(self, cls: Symbol) -> tuple[Symbol, ...]:
        bases = self.vllm_bases(cls) if self.kind(cls) == "class" else []
        return tuple(b for b in bases if not any(b in self.mro(other)[1:] for other in bases))

    def history(self, symbol: Symbol) -> int:
        """The releases that have a module, name or member, at this address or another."""
        if symbol not in self._history:
            head, dot, members = symbol.name.partition(".")
            api, releases = self.lineages.api, 0
            for lineage in self.lineages.of(Symbol(symbol.module, head)):
                for home, mask in lineage.items():
                    whole = Symbol(home.module, f"{home.name}{dot}{members}")
                    releases |= mask & api.where(functools.partial(api.is_member, whole))
            self._history[symbol] = releases
        return self._history[symbol]

    def has_gone(self, releases: int) -> bool:
        """Whether what this release lacks was in an earlier one, and isn't yet to come."""
        return bool(releases) and self.is_among(-(releases & -releases))

    def is_used_by_vllm(self, name: str) -> bool:
        return bool(self.fact(calls_table(name), name))

    @remembered(in_a_cycle=())
    def calls_to(self, name: str) -> tuple[Call, ...]:
        table = calls_table(name)
        if table not in self._call_keys:
            by_name = self._call_keys[table] = defaultdict[str, list[str]](list)
            for key in sorted(self.index.keys(table)):
                if " " in key:
                    by_name[key.partition(" ")[0]].append(key)
        keys = self._call_keys[table].get(name, ())
        return tuple(Call.parse(key) for key in keys if self.fact(table, key))

    def subclass_defines(self, cls: Symbol, name: str) -> bool:
        """Whether an instance may have the member from one of the backend's own classes."""
        definers = self.definers.get(name, ())
        if any(cls in self.mro(definer)[1:] for definer in definers):
            return True
        # A mixin's methods use what the other bases of its subclasses define.
        subclasses = self.subclasses(cls) if cls.module in self.modules else ()
        return any(self.member(subclass, name) for subclass in subclasses)

    def subclasses(self, cls: Symbol) -> list[Symbol]:
        return self._subclasses().get(cls, [])

    @remembered(in_a_cycle={})
    def _subclasses(self) -> dict[Symbol, list[Symbol]]:
        found = defaultdict(list)
        for cls in self.classes:
            for base in self.mro(cls)[1:]:
                found[base].append(cls)
        return found

    def remember(self, question: Callable[..., Answer], *args: Hashable) -> Answer:
        """`question(self, *args)`, asked once for all the releases that agree on it."""
        return cast(Answer, self._remember(question, *args))

    @remembered(in_a_cycle=None)
    def _remember(self, question: Callable[..., object], *args: Hashable) -> object:
        return question(self, *args)

    def answers(self, ask: Callable[[], Answer]) -> Iterator[Answer]:
        """The answers on all the indexed releases, whichever are being checked."""
        return (answer for _, answer in self.across(self.index.everywhere, ask))
