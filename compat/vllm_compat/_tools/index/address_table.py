"""Build the address table from the index."""

from collections import defaultdict

from ..._bridges.addresses import HEADER, TABLE
from .api import Api
from .facts import MODULES
from .index import Index, positions
from .lineage import Lineage, Lineages
from .names import Symbol, is_vllm
from .whereabouts import write_whereabouts


def write_address_table(index: Index) -> None:
    """Write the tables from which run time finds a moved name."""
    TABLE.write_text(address_table(index), encoding="utf-8", newline="\n")
    write_whereabouts(index)


def address_table(index: Index) -> str:
    api = Api(index)
    lineages, exports = Lineages(api), _exports(api)
    starts = {
        (Symbol.parse(old), previous)
        for position, previous in enumerate(index.previous)
        if previous is not None
        for old in index.moves(position)
    }
    # A package may stop exporting a name that itself never moves.
    for origin, addresses in exports.items():
        defined = lineages.defined(origin)
        if any(defined & ~mask for mask in addresses.values()):
            starts.update((origin, mask.bit_length() - 1) for mask in addresses.values())
    rows = {_row(api, lineages.trace(*start), exports) for start in starts}
    return HEADER + "".join(f"{row}\n" for row in sorted(rows) if "\t" in row)


def _exports(api: Api) -> dict[Symbol, Lineage]:
    """For each definition, the addresses at which packages offer it."""
    index = api.index
    exports: dict[Symbol, Lineage] = defaultdict(dict)
    for module in sorted(index.keys(MODULES)):
        infos = [info for _, info in index.timeline(MODULES, module) if info]
        if not any(info.get("package") for info in infos):
            continue
        sources = {module, *(star for info in infos for star in info.get("stars", ()))}
        names = {key for source in sources for key in index.keys(source) if key.isidentifier()}
        for address in (Symbol(module, name) for name in sorted(names)):
            for mask, origin in api.across(index.everywhere, lambda: api.find(address)):  # noqa: B023
                is_own = origin and origin.name.isidentifier() and is_vllm(origin.module)
                if origin and is_own and origin != address and _is_offered(api, address, origin):
                    exports[origin][address] = exports[origin].get(address, 0) | mask
    return exports


def _is_offered(api: Api, address: Symbol, origin: Symbol) -> bool:
    """A package's own code imports from all over vLLM. It offers what is below it, or listed."""
    return origin.module.startswith(f"{address.module}.") or bool(
        api.where(lambda: address.name in (api.about(Symbol(address.module), "all") or ()))
    )


def _row(api: Api, lineage: Lineage, exports: dict[Symbol, Lineage]) -> str:
    offered = [address for home in lineage for address in exports.get(home, ())]
    return "\t".join(_cell(api, each, lineage) for each in dict.fromkeys([*lineage, *offered]))


def _cell(api: Api, address: Symbol, lineage: Lineage) -> str:
    own = other = 0
    for mask, found in api.across(api.index.everywhere, lambda: api.find(address)):
        if found is not None and bool(found.name) == bool(address.name):
            own |= mask & lineage.get(found, 0)
            other |= mask & ~lineage.get(found, 0)
    return f"{address}@{_ranges(api.index, own)}" if other and own else str(address)


def _ranges(index: Index, mask: int) -> str:
    ranges = []
    for first in positions(mask & ~(mask << 1)):
        after = next((p for p in range(first, len(index.releases)) if not mask >> p & 1), None)
        upper = "" if after is None else f",<{index.releases[after]}"
        ranges.append(f">={index.releases[first] if first else 0}{upper}")
    return "|".join(ranges)
