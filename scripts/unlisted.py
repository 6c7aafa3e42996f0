"""Name each field and switch that is in none of a shim's lists, on each supported release.

The fields come from the index, and the switches from vLLM's source, which is downloaded once.
"""

import argparse
import functools
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from packaging.version import Version

from vllm_compat._shims.common.declaration import Shim
from vllm_compat._shims.common.switch_reads import SourceOf, switches_read
from vllm_compat._shims.common.understanding import Record, lists_for
from vllm_compat._shims.registry import SHIMS
from vllm_compat._tools.index.derive.lineage import Lineages, home_at
from vllm_compat._tools.index.fetch.sources import release_sources
from vllm_compat._tools.index.model.releases import Releases
from vllm_compat._tools.index.model.symbols import Symbol
from vllm_compat._tools.index.query.api import Api
from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index
from vllm_compat._tools.project.environments import OLDEST_SUPPORTED, last_patches

ENVS = Symbol("vllm.envs")


def unlisted_fields(lineages: Lineages, shim: Shim, position: int) -> Iterator[Symbol]:
    api = lineages.api

    def lacking(cls: Symbol) -> tuple[Symbol, ...]:
        lists = lists_for(shim.records, (base.last_name for base in api.names.mro(cls)))
        names = (name for name in api.classes.fields(cls) if not _is_listed(name, lists))
        return tuple(map(cls.child, names))

    for record in shim.records:
        homes = (home_at(each, position) for each in lineages.of(Symbol.parse(record.address)))
        if home := next(filter(None, homes), None):
            yield from api.reader.at(position, functools.partial(lacking, home))


def _is_listed(name: str, lists: Iterable[Record]) -> bool:
    return any(name in each.listed for each in lists)


def unlisted_in(
    lineages: Lineages, shims: Sequence[Shim], position: int, source_of: SourceOf
) -> dict[Symbol, list[str]]:
    """Each field and switch of one release, with the shims whose lists lack it."""
    found = defaultdict(list)
    for shim in shims:
        switches = switches_read(shim.switches.addresses(), source_of) - shim.switches.listed
        for each in {*unlisted_fields(lineages, shim, position), *map(ENVS.child, switches)}:
            found[each].append(shim.name)
    return found


def unlisted(index: Index, shims: list[Shim], releases: Releases) -> list[str]:
    """A line for each name, with the releases that have it."""
    lineages = Lineages(Api(index))
    found: dict[str, list[int]] = defaultdict(list)
    for position in releases:
        needs_source = any(shim.switches.stands_in_for for shim in shims)
        files = release_sources(Version(index.releases[position])) if needs_source else {}
        source_of = defaultdict(bytes, files).__getitem__
        for symbol, names in unlisted_in(lineages, shims, position, source_of).items():
            for name in names:
                found[f"{name}: {symbol.name}"].append(position)
    return [f"{name} ({index.describe(Releases.of(at))})" for name, at in sorted(found.items())]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shims", nargs="*", metavar="SHIM", help="a shim's name")
    shims = [SHIMS[name] for name in parser.parse_args().shims or SHIMS]
    index = Index.load(store.BUNDLED)
    oldest = Releases.only(index.position(str(OLDEST_SUPPORTED)))
    lines = unlisted(index, shims, oldest | last_patches(index, index.everywhere))
    print(*lines or ["Every field and switch is listed."], sep="\n")
    return int(bool(lines))


if __name__ == "__main__":
    sys.exit(main())
