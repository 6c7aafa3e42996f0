"""Where vLLM's definitions have been, over all the releases. The backend plays no part."""

import functools
from collections.abc import Callable

from ...index.derive.lineage import Lineage, Lineages
from ...index.model.releases import Releases
from ...index.model.symbols import Symbol
from ...index.query.api import Api
from ...index.storage.index import Index
from ..model.memo import once


class History:
    def __init__(self, index: Index) -> None:
        self.api = Api(index)
        self.lineages = Lineages(self.api)

    @once
    def homes(self, symbol: Symbol) -> list[tuple[Symbol, Releases]]:
        """Each address of a module, name or member, with the releases that have its owner there."""
        return _homes(symbol, self.lineages.of)

    @once
    def resolved_homes(self, symbol: Symbol) -> list[tuple[Symbol, Releases]]:
        """Of those, the ones to which `resolve` leads."""
        return _homes(symbol, self.lineages.meant_by)

    def addresses(self, symbol: Symbol) -> list[Symbol]:
        return [symbol, *(home for home, _ in self.homes(symbol))]

    @once
    def releases_with(self, symbol: Symbol) -> Releases:
        """The releases that have it, at this address or another."""
        where, is_member = self.api.reader.where, self.api.classes.is_member
        return Releases.union(
            releases & where(functools.partial(is_member, home))
            for home, releases in self.homes(symbol)
        )


def _homes(
    symbol: Symbol, lineages_of: Callable[[Symbol], list[Lineage]]
) -> list[tuple[Symbol, Releases]]:
    head, dot, members = symbol.name.partition(".")
    return [
        (Symbol(home.module, f"{home.name}{dot}{members}"), releases)
        for lineage in lineages_of(Symbol(symbol.module, head))
        for home, releases in lineage.items()
    ]
