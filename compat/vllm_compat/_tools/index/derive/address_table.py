"""Build the address table from the index."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Mapping

from ...._bridges.addresses import HEADER, TABLE, names_in
from ...base.writing import write_atomically
from ..model.releases import NO_RELEASES, Releases
from ..model.symbols import Symbol, is_vllm
from ..query.api import Api
from ..storage.index import Index
from .later_moves import all_moves
from .lineage import Lineage, Lineages
from .whereabouts import write_whereabouts


def write_address_table(index: Index) -> None:
    """Write the tables from which run time finds a moved name. `moves` keeps its names."""
    names = names_in(TABLE.read_text(encoding="utf-8"))
    write_atomically(TABLE, address_table(address_rows(index), names).encode())
    write_whereabouts(index)


def address_table(rows: Iterable[str], names: Mapping[str, str]) -> str:
    """Each name stands before the first row that starts at its address, or has a row of its own."""
    unplaced = defaultdict(list)
    for name, address in sorted(names.items()):
        unplaced[address].append(name)
    named = {row: unplaced.pop(latest_address(row), []) for row in sorted(rows)}
    named.update(unplaced)
    return HEADER + "".join(f"{' '.join(named[row])}\t{row}\n" for row in sorted(named))


def latest_address(row: str) -> str:
    return row.partition("\t")[0].partition("@")[0]


def address_rows(index: Index) -> set[str]:
    """The addresses, between tabs, of each definition that has had several or has a namesake."""
    api = Api(index)
    lineages = Lineages(api)
    exports = _exports(lineages)
    starts = {
        (Symbol.parse(old), previous)
        for position, previous in enumerate(index.previous)
        if previous is not None
        for old in all_moves(index, position)
    }
    # A package may stop exporting a name that itself never moves.
    for origin, addresses in exports.items():
        defined = lineages.defined(origin)
        if not all(map(defined.is_within, addresses.values())):
            starts.update((origin, releases.last) for releases in addresses.values())
    # `moves` keeps some names that have no proven move, and must not give their namesakes.
    for position, previous in enumerate(index.previous):
        for old, new in lineages.unproven(position).items():
            if previous is not None and ":" in old:
                starts.update([(Symbol.parse(old), previous), (Symbol.parse(new), position)])
    traced = [lineages.trace(*start) for start in starts]
    for latest in {next(iter(each)) for each in traced}:
        if defined := lineages.defined(latest):  # a namesake may have come to the address later
            traced.append(lineages.trace(latest, defined.last))
    rows = {_row(api, each, exports) for each in traced}
    return {row for row in rows if "\t" in row or "@" in row}


def _exports(lineages: Lineages) -> dict[Symbol, Lineage]:
    """For each definition, the addresses at which packages offer it."""
    api, index = lineages.api, lineages.index
    exports: dict[Symbol, Lineage] = defaultdict(dict)
    for module in index.modules():
        if not any(entry and entry.is_package for _, entry in index.module_timeline(module)):
            continue
        for name in index.importable_names(module):
            address = Symbol(module, name)
            find = functools.partial(lineages.unless_borrowed, address)
            for releases, origin in api.reader.across(index.everywhere, find):
                if origin and _is_offered(index, address, origin):
                    exports[origin][address] = releases | exports[origin].get(address, NO_RELEASES)
    return exports


def _is_offered(index: Index, address: Symbol, origin: Symbol) -> bool:
    """A package's own code imports from all over vLLM. It offers what is below it, or listed."""
    if origin == address or not origin.name.isidentifier() or not is_vllm(origin.module):
        return False
    if origin.module.startswith(f"{address.module}."):
        return True
    packages = (entry for _, entry in index.module_timeline(address.module) if entry)
    return any(address.name in (package.exported or ()) for package in packages)


def _row(api: Api, lineage: Lineage, exports: dict[Symbol, Lineage]) -> str:
    offered = [address for home in lineage for address in exports.get(home, ())]
    return "\t".join(_cell(api, each, lineage) for each in dict.fromkeys([*lineage, *offered]))


def _cell(api: Api, address: Symbol, lineage: Lineage) -> str:
    own = other = NO_RELEASES
    for releases, found in api.reader.across(api.index.everywhere, lambda: api.names.find(address)):
        if found is not None and bool(found.name) == bool(address.name):
            own |= releases & lineage.get(found, NO_RELEASES)
            other |= releases.without(lineage.get(found, NO_RELEASES))
    return f"{address}@{_ranges(api.index, own)}" if other and own else str(address)


def _ranges(index: Index, releases: Releases) -> str:
    ranges = []
    for run in releases.runs():
        text = f">={index.releases[run.start] if run.start else 0}"
        if run.stop in index.everywhere:
            text += f",<{index.releases[run.stop]}"
        ranges.append(text)
    return "|".join(ranges)
