"""Where vLLM's definitions have been, over all the releases. The backend plays no part."""

import functools
from collections.abc import Callable

from ...._bridges.addresses import rows_with
from ...index.derive.lineage import Lineage
from ...index.model.releases import Releases
from ...index.model.symbols import Symbol
from ...index.query.api import Api
from ...index.storage.index import Index
from ..model.memo import once
from .lineages import WatchedLineages


class History:
    def __init__(self, index: Index) -> None:
        self.api = Api(index)
        self.lineages = WatchedLineages(self.api)

    @once
    def homes(self, symbol: Symbol) -> list[tuple[Symbol, Releases]]:
        """Each address of a module, name or member, with the releases that have its owner there."""
        return _homes(symbol, self.lineages.of)

    @once
    def meant_homes(self, symbol: Symbol) -> list[tuple[Symbol, Releases]]:
        """Of those, the ones of the definition that the address means in each release."""
        return _homes(symbol, self.lineages.meant_by)

    @once
    def resolved_homes(self, symbol: Symbol) -> list[tuple[Symbol, Releases]]:
        """Of those, the ones to which `resolve` leads."""
        if not self.api.index.added:
            return self.meant_homes(symbol)
        return _homes(symbol, self._within_the_tables)

    def _within_the_tables(self, address: Symbol) -> list[Lineage]:
        """At run time, only the addresses of the package's own releases are known."""
        index, where, find = self.api.index, self.api.reader.where, self.api.names.find
        shipped, lineages = index.everywhere.without(index.added), self.lineages.meant_by(address)
        if not where(lambda: find(address)) & shipped:
            return []
        tried = {home for each in lineages for home, releases in each.items() if releases & shipped}
        for row in rows_with(str(address)):  # it also lists the packages that offer the name
            tried.update(Symbol.parse(cell.partition("@")[0]) for cell in row)

        def reaching(home: Symbol) -> Releases:
            return shipped | where(lambda: home in map(find, tried))

        return [
            {home: releases & reaching(home) for home, releases in each.items()}
            for each in lineages
        ]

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
