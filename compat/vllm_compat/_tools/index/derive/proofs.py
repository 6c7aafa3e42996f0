"""Prove that a definition moved, and turn down what only looks like proof."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ..extract.areas import model_of
from ..model.entries import ImportEntry
from ..model.matches import Proof
from ..model.symbols import Symbol
from ..model.vendors import narrows_to_a_vendor
from .sides import Import, Side, likeness

_LEAST_AGREEMENT = 0.75  # of the importers that turned anywhere
_LEAST_LIKENESS = 0.5  # in parameters or members
_LEAST_KEPT = 0.75  # of the old ones, where the name is unique
_MOST_NAMESAKES = 3  # more, and the name is one like `main` or `router`
_FEWEST_TRAITS_OF_A_COMMON_NAME = 3


class Prover:
    def __init__(self, old: Side, new: Side, destinations: Mapping[str, Iterable[str]]) -> None:
        """`destinations` says where to look for the code of an importer that has itself moved."""
        self.old, self.new, self._destinations = old, new, destinations

    def prove(
        self, old: Symbol, guess: Symbol | None, *, is_reviewed: bool
    ) -> tuple[Symbol, Proof] | None:
        """A guess that was read from the source needs a proof, but no resemblance."""
        new = self._reexported(old)
        if new and self._may_be(old, new) and self._overlaps(old, new):
            return new, Proof.REEXPORT
        new = self._turned_to(old, guess)
        if new and self._may_be(old, new) and not self._is_a_vendors_take(old, new):
            is_vouched_for = is_reviewed and new == guess
            if is_vouched_for or self.has_same_body(old, new) or self._resembles(old, new):
                return new, Proof.IMPORTERS
        if guess and self._is_telling(old, guess) and self.is_unique_and_same(old, guess):
            return guess, Proof.BODY
        return None

    def _is_telling(self, old: Symbol, new: Symbol) -> bool:
        """A short value is alike by chance, and so is a short body under another name."""
        keeps_its_name = old.name == new.name and self.old.kind(old) != "var"
        return keeps_its_name or self.old.fingerprint(old) is not None

    def is_unique_and_same(self, old: Symbol, new: Symbol) -> bool:
        if not (self.old.is_unique(old.name) and self.new.is_unique(new.name)):
            return False
        if self._is_another_models_copy(old, new) or self._is_in_a_fork(old, new):
            return False
        if old.name != new.name:
            if self.new.homes.get(old.name) or self.old.homes.get(new.name):
                return False
            if len(self.old.bases(old)) != len(self.new.bases(new)):
                return False
        return self.has_same_body(old, new) and not self._is_a_vendors_take(old, new)

    def _is_another_models_copy(self, old: Symbol, new: Symbol) -> bool:
        """A new model starts from a copy of another's files, and the first may then drop a part."""
        first, second = model_of(old.module), model_of(new.module)
        if not first or not second or first == second:
            return False
        return first in map(model_of, self.new.modules)

    def _is_in_a_fork(self, old: Symbol, new: Symbol) -> bool:
        """Whether the old module stays beside a copy of itself, which kept what it dropped."""
        if old.module == new.module or old.module not in self.new.modules:
            return False
        names = [name for name in self.new.entries(old.module) if name in self.new.homes]
        twice = [n for n in names if {old.module, new.module} <= set(self.new.homes[n])]
        return any(self.new.kind(Symbol(old.module, name)) != "var" for name in twice)

    def has_same_body(self, old: Symbol, new: Symbol) -> bool:
        if self.old.kind(old) != self.new.kind(new):
            return False
        fingerprint, body = self.old.fingerprint(old), self.old.body(old)
        if fingerprint is not None and fingerprint == self.new.fingerprint(new):
            return True
        # A stub says little, so its parameters must stay too.
        keeps_parameters = set(self.old.parameters(old)) <= set(self.new.parameters(new))
        return body is not None and body == self.new.body(new) and keeps_parameters

    def _reexported(self, old: Symbol) -> Symbol | None:
        """Under a condition, a module only borrows one platform's namesake for its own use."""
        entry = self.new.entry(old)
        if isinstance(entry, ImportEntry) and (entry.is_conditional or entry.varies):
            return None
        found = self.new.origin(old)
        return None if found == old else found

    def _turned_to(self, old: Symbol, guess: Symbol | None) -> Symbol | None:
        importers = self.old.importers(old)
        votes = Counter(new for each in importers for new in self._instead(each, old, guess))
        for new, count in votes.most_common(1):
            if count >= _LEAST_AGREEMENT * votes.total():
                return new
        return None

    def _instead(self, importer: Import, old: Symbol, guess: Symbol | None) -> set[Symbol]:
        """What the importer's code has gained under the old name, or of the guessed definition."""

        def gained(module: str, names: set[str]) -> set[Symbol]:
            return self.new.reached(module, names) - self.old.reached(module, names)

        def instead(module: str) -> set[Symbol]:
            guessed = gained(module, {guess.name}) & {guess} if guess else set()
            return gained(module, {old.name, importer.local_name}) | guessed

        elsewhere = self._destinations.get(importer.module, ())
        return instead(importer.module) or {new for each in elsewhere for new in instead(each)}

    def _may_be(self, old: Symbol, new: Symbol) -> bool:
        """vLLM's code also turns to things that replace a definition, and aren't it."""
        if self.old.kind(old) != self.new.kind(new):
            return False
        if narrows_to_a_vendor(old, new) and self._is_one_of_several(new):
            return False
        if new in self.old.defined:  # the two stood side by side, so only a copy is the same
            return old.name == new.name and self.has_same_body(old, new)
        return self.old.is_abstract(old) or not self.new.is_abstract(new)

    def _is_one_of_several(self, new: Symbol) -> bool:
        """Whether a namesake arrived with it, as where a definition was split by vendor."""
        namesakes = {Symbol(home, new.name) for home in self.new.homes[new.name]}
        return bool(namesakes - self.old.defined - {new})

    def _is_a_vendors_take(self, old: Symbol, new: Symbol) -> bool:
        is_unchanged = old.name == new.name and self.has_same_body(old, new)
        return narrows_to_a_vendor(old, new) and not is_unchanged

    def _overlaps(self, old: Symbol, new: Symbol) -> bool:
        """Enough where vLLM itself gives the new definition at the old address."""
        before, after = self.old.traits(old), self.new.traits(new)
        is_alike = len(before & after) >= _LEAST_LIKENESS * min(len(before), len(after))
        return is_alike or self._resembles(old, new)

    def _resembles(self, old: Symbol, new: Symbol) -> bool:
        is_unique = self.old.is_unique(old.name) and self.new.is_unique(new.name)
        if self.old.kind(old) == "var":
            return is_unique and old.name == new.name
        before, after = self.old.traits(old), self.new.traits(new)
        is_common = len(self.old.homes[old.name]) > _MOST_NAMESAKES
        if is_common and len(before) < _FEWEST_TRAITS_OF_A_COMMON_NAME:
            return False
        if is_unique and old.name == new.name:
            # It has mostly grown, or a function's only parameter has a new name.
            has_one = len(self.old.parameters(old)) == len(self.new.parameters(new)) == 1
            if has_one or len(before & after) > _LEAST_KEPT * len(before):
                return True
        return likeness(before, after) >= _LEAST_LIKENESS
