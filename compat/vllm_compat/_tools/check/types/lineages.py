"""Lineages that note what they rest on, and the parts that a change of a tree's moves touches."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, cast

from ...index.derive.later_moves import all_matches
from ...index.derive.lineage import Lineage, Lineages
from ...index.model.matches import Match, Proof, moves_among
from ...index.model.symbols import Symbol
from ...index.query.api import Api
from ...index.query.trail import note
from ...index.query.watched import unwatched
from ...index.storage.index import Index
from ..model.memo import once
from .watching import Watched, changed_items

_UNPROVEN = "@unproven"


class WatchedLineages(Lineages):
    """`once` stands before each of the base's own memos, which would hide their reads."""

    of = once(Lineages.of)
    meant_by = once(Lineages.meant_by)
    defined = once(Lineages.defined)

    def trace(self, definition: Symbol, start: int) -> Lineage:
        note(_moves_of(str(definition)))
        return super().trace(definition, start)

    def unproven(self, position: int) -> dict[str, str]:
        return cast(dict[str, str], Watched(_UNPROVEN, super().unproven(position)))

    @functools.cached_property
    def _steps(self) -> Any:
        """The two methods above note the moves that they use, and so not all of them count."""
        return Lineages(Api(unwatched(self.index)))._steps


def changed_by_matches(index: Index, old: Sequence[Match], new: Sequence[Match]) -> Iterator[str]:
    """Of the step to one release. `index` has the new matches."""
    yield from changed_items(_UNPROVEN, _unproven(old), _unproven(new))
    if differing := moves_among(old).items() ^ moves_among(new).items():
        ends = {address for move in differing for address in move}
        yield from map(_moves_of, _linked_to(ends, index))


def _moves_of(address: str) -> str:
    """The part that has every move to which a chain of moves leads from the address."""
    return f"@moved={address}"


def _unproven(matches: Sequence[Match]) -> dict[str, str]:
    return {each.old: each.new for each in matches if each.proof is Proof.NONE}


def _linked_to(addresses: set[str], index: Index) -> set[str]:
    """With those to which any release's moves lead from them, forwards or backwards."""
    neighbours = defaultdict(list)
    for position in index.everywhere:
        for old, new in moves_among(all_matches(index, position)).items():
            neighbours[old].append(new)
            neighbours[new].append(old)
    linked = set[str]()
    while addresses:
        linked |= addresses
        addresses = {each for address in addresses for each in neighbours[address]} - linked
    return linked
