"""The moves into one release of the index, and the successors that have no proof."""

from collections import Counter

from ..model.entries import ModuleEntry
from ..model.facts import MODULES
from ..model.matches import Match, Proof, matches_in, moves_among
from ..model.releases import Releases
from ..storage.index import Index
from . import shipped_matches


def all_moves(index: Index, position: int) -> dict[str, str]:
    """Old addresses mapped to new, from the previous release to this one. Each has a proof."""
    return moves_among(all_matches(index, position))


def all_matches(index: Index, position: int) -> list[Match]:
    """The moves, and what only resembles one."""
    matches = _of_definitions_and_modules(index, position)
    known = {each.old for each in matches}
    packages = _packages(index, position, moves_among(matches))
    return matches + [each for each in packages if each.old not in known]


def _of_definitions_and_modules(index: Index, position: int) -> list[Match]:
    previous = index.previous[position]
    if previous is None:
        return []
    if (shipped := shipped_matches.load().get(index.releases[position])) is not None:
        return shipped
    if proofs := index.proofs(position):
        return matches_in(proofs)
    if not index.moves(position):
        return []
    # A file without proofs has guesses among its moves. Only such a file needs the matcher here.
    from .matching import find_matches
    from .sides import Side

    return find_matches(Side(index.tables(previous)), Side(index.tables(position)))


def _packages(index: Index, position: int, moves: dict[str, str]) -> list[Match]:
    """A package has moved if most of its modules kept their paths below one new package."""
    previous, votes = index.previous[position], Counter[tuple[str, str]]()
    for old, new in moves.items():
        while ":" not in old and "." in old and old.rpartition(".")[2] == new.rpartition(".")[2]:
            old, new = old.rpartition(".")[0], new.rpartition(".")[0]
            votes[old, new] += 1

    matches = []
    for (old, new), count in votes.items():
        if previous is None or _entry(index, old, position) or _entry(index, new, previous):
            continue
        below = [each for each in index.keys(MODULES) if each.startswith(f"{old}.")]
        entries = (_entry(index, each, previous) for each in below)
        if 2 * count > sum(entry is not None and not entry.is_package for entry in entries):
            matches.append(Match(old, new, Proof.CONTENTS))
    return matches


def _entry(index: Index, module: str, position: int) -> ModuleEntry | None:
    timeline = index.module_timeline(module)
    return next(entry for bits, entry in timeline if position in Releases(bits))
