"""Guess what each definition that left its address became. A guess proves nothing."""

import difflib
from collections import Counter, defaultdict

from ..model.symbols import Symbol
from .sides import Side, likeness

_ALIKE = 0.34  # the share of parameters or members that a moved definition keeps
_ALIKE_IF_RENAMED = 0.8
# Functions that do different things often take the same few parameters.
_FEWEST_TRAITS_IF_RENAMED = {"class": 4, "def": 24, "var": 1}
_ALIKE_NAMES = 0.6
_MOST_NAMESAKES = 3  # more, and the name is one like `logger` or `T`


class Resemblance:
    def __init__(self, old: Side, new: Side) -> None:
        self.old, self.new = old, new
        self.arrived = new.defined - old.defined
        self.destinations: dict[str, Counter[str]] = defaultdict(Counter)
        """For each old module, the modules to which its definitions seem to have gone."""
        self._by_module: dict[str, list[Symbol]] = defaultdict(list)
        self._by_fingerprint: dict[str | None, list[Symbol]] = defaultdict(list)
        for each in self.arrived:
            self._by_module[each.module].append(each)
            self._by_fingerprint[new.fingerprint(each)].append(each)

    def guesses(self) -> dict[Symbol, Symbol]:
        guesses: dict[Symbol, Symbol] = {}
        pending = sorted(self.old.defined - self.new.defined)
        for step in (self.new.origin, self._same_name, self._with_its_module, self._renamed):
            found = {old: new for old in pending if (new := step(old))}
            if step == self._renamed:  # one of several can't be told from the others
                claims = Counter(found.values())
                found = {old: new for old, new in found.items() if claims[new] == 1}
            guesses.update(found)
            self.arrived -= set(found.values())
            for old, new in found.items():
                self.destinations[old.module][new.module] += 1
            pending = [old for old in pending if old not in found]
        return guesses

    def _namesakes(self, old: Symbol) -> list[Symbol]:
        found = (Symbol(home, old.name) for home in self.new.homes.get(old.name, ()))
        return [new for new in found if self.new.kind(new) == self.old.kind(old)]

    def _same_name(self, old: Symbol) -> Symbol | None:
        if fingerprint := self.old.fingerprint(old):
            twins = [
                new for new in self._namesakes(old) if self.new.fingerprint(new) == fingerprint
            ]
            if twins:
                return max(twins, key=lambda new: (new in self.arrived, _path_likeness(old, new)))
        if len(self.old.homes[old.name]) > _MOST_NAMESAKES:
            return None
        namesakes = self._namesakes(old)
        alike = [n for n in namesakes if n in self.arrived and self._likeness(old, n) >= _ALIKE]
        return max(
            alike,
            key=lambda new: (self._likeness(old, new), _path_likeness(old, new)),
            default=None,
        )

    def _with_its_module(self, old: Symbol) -> Symbol | None:
        """A common name, or a rewritten definition, went where its neighbours went."""
        if old.name == "logger" and old.module in self.new.modules:
            return None
        votes = self.destinations[old.module]
        there = (Symbol(module, old.name) for module in sorted(votes))
        found = [n for n in there if n in self.arrived and self.new.kind(n) == self.old.kind(old)]
        return max(found, key=lambda new: votes[new.module], default=None)

    def _renamed(self, old: Symbol) -> Symbol | None:
        fingerprint = self.old.fingerprint(old)
        twins = self._by_fingerprint[fingerprint] if fingerprint else []
        found = {new for new in twins if self.old.traits(old) == self.new.traits(new)}
        for module in {old.module, *self.destinations[old.module]}:
            nearby = (new for new in self._by_module[module] if new not in twins)
            found.update(new for new in nearby if new in self.arrived and self._is_alike(old, new))
        free = [n for n in found & self.arrived if self.new.kind(n) == self.old.kind(old)]
        return free[0] if len(free) == 1 else None

    def _is_alike(self, old: Symbol, new: Symbol) -> bool:
        if new.name.lstrip("_") == old.name.lstrip("_") and new.name != old.name:
            return self._likeness(old, new) >= _ALIKE
        # A class that loses its bases has become a mixin, and something else has taken its place.
        return (
            self.new.kind(new) == self.old.kind(old)
            and (bool(self.new.bases(new)) or not self.old.bases(old))
            and len(self.old.traits(old)) >= _FEWEST_TRAITS_IF_RENAMED[self.old.kind(old)]
            and self._likeness(old, new) >= _ALIKE_IF_RENAMED
            and difflib.SequenceMatcher(None, old.name, new.name).ratio() >= _ALIKE_NAMES
        )

    def _likeness(self, old: Symbol, new: Symbol) -> float:
        return likeness(self.old.traits(old), self.new.traits(new))


def _path_likeness(old: Symbol, new: Symbol) -> float:
    return difflib.SequenceMatcher(None, old.module[::-1], new.module[::-1]).ratio()
