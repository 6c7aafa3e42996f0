"""Tell which definitions and modules moved from one release to the next, and with what proof."""

from collections import Counter, defaultdict

from ..model.facts import MOVES, PROOFS, Tables
from ..model.matches import Match, Proof, moves_among
from ..model.symbols import Symbol
from .leads import LEADS
from .names import all_lost
from .proofs import Prover
from .resemblance import Resemblance
from .sides import Side

_LEAST_TOGETHER = 0.75  # of the definitions that remain; with fewer, a module was split


def move_tables(old_tables: Tables, new_tables: Tables) -> Tables:
    """The tables of the newer release's file that tell what moved, and with what proof."""
    lost = (each for each in all_lost(old_tables, new_tables) if not each.parameter)
    if all("." in each.symbol.name for each in lost):  # as after most commits
        return match_tables([])
    return match_tables(find_matches(Side(old_tables), Side(new_tables)))


def match_tables(matches: list[Match]) -> Tables:
    proofs = {each.old: [each.new, each.proof.value] for each in matches}
    return {MOVES: moves_among(matches), PROOFS: proofs}


def find_matches(old: Side, new: Side) -> list[Match]:
    """The moves, and the successors that have no proof."""
    matcher = _Matcher(old, new)
    found = {**matcher.guesses, **matcher.moves}
    matches = [Match(str(a), str(b), matcher.proofs.get(a, Proof.NONE)) for a, b in found.items()]
    return sorted([*matches, *matcher.modules()], key=lambda each: each.old)


class _Matcher:
    def __init__(self, old: Side, new: Side) -> None:
        self.old, self.new = old, new
        resemblance = Resemblance(old, new)
        self.guesses = resemblance.guesses()
        self.prover = Prover(old, new, resemblance.destinations)
        self.moves: dict[Symbol, Symbol] = {}
        self.proofs: dict[Symbol, Proof] = {}
        self._prove_each()
        self._add_constants()
        self._part_merged()

    def _prove_each(self) -> None:
        for old in sorted(self.old.defined):
            if old in self.new.defined and not self._became_an_alias(old):
                continue
            lead = Symbol.parse(LEADS.get(str(old), ""))
            if is_reviewed := lead in self.new.defined:
                self.guesses[old] = lead
            if proven := self.prover.prove(old, self.guesses.get(old), is_reviewed=is_reviewed):
                self.moves[old], self.proofs[old] = proven

    def _became_an_alias(self, old: Symbol) -> bool:
        """`Old = New` still defines the old name."""
        is_variable_now = self.old.kind(old) != "var" and self.new.kind(old) == "var"
        return is_variable_now and self.new.origin(old) not in (old, None)

    def _add_constants(self) -> None:
        """A constant is alike by chance, so a neighbour must have gone the same way."""
        ways = {(old.module, new.module) for old, new in self.moves.items()}
        for old, new in self.guesses.items():
            if old in self.moves or old.name != new.name or (old.module, new.module) not in ways:
                continue
            if self.prover.is_unique_and_same(old, new):
                self.moves[old], self.proofs[old] = new, Proof.BODY

    def _part_merged(self) -> None:
        """Where different definitions became one, it is only the successor of most of them."""
        sources = defaultdict(list)
        for old, new in self.moves.items():
            sources[new].append(old)
        for new, olds in sources.items():
            for old in set(olds).difference(self._still_themselves(olds, new)):
                self.guesses[old] = self.moves.pop(old)
                del self.proofs[old]

    def _still_themselves(self, olds: list[Symbol], new: Symbol) -> list[Symbol]:
        if any({*olds} <= {*self.old.api.names.mro(old)} for old in olds):
            return olds  # there is only one, or a class was folded into its own base
        if copies := [old for old in olds if self.prover.has_same_body(old, new)]:
            return copies
        named = [old for old in olds if old.name == new.name]
        return named if len(named) == 1 else []

    def modules(self) -> list[Match]:
        """A module moved if most of what it offered went to one module that is new."""
        contents = defaultdict(list)
        for each in sorted(self.old.defined):
            if each.module not in self.new.modules and each.name != "logger":
                contents[each.module].append(each)
        seeming, matches = {**self.guesses, **self.moves}, []
        for module, defined in contents.items():
            telling = self._telling(defined)
            went = Counter(seeming[each].module for each in telling if each in seeming)
            for new, count in went.most_common(1):
                if new not in self.old.modules and 2 * count > len(telling):
                    proven = sum(self.moves.get(each, each).module == new for each in telling)
                    is_whole = 2 * proven > len(telling) and count >= _LEAST_TOGETHER * went.total()
                    is_whole &= seeming.get(self._largest(telling), Symbol("")).module == new
                    matches.append(Match(module, new, Proof.CONTENTS if is_whole else Proof.NONE))
        # A module into which several were gathered is none of them.
        claims = Counter(each.new for each in matches)
        return [m if claims[m.new] == 1 else m._replace(proof=Proof.NONE) for m in matches]

    def _telling(self, defined: list[Symbol]) -> list[Symbol]:
        """A module is known by its public functions and classes, and not by their helpers."""
        called = [each for each in defined if self.old.kind(each) != "var"]
        public = [each for each in called if not each.name.startswith("_")]
        return public or called or defined

    def _largest(self, definitions: list[Symbol]) -> Symbol:
        return max(
            definitions, key=lambda e: (self.old.kind(e) == "class", len(self.old.traits(e)))
        )
