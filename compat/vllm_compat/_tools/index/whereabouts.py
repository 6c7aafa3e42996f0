"""What the index knows of an address, and the archive in which run time finds the same."""

import functools
import zipfile
from collections import defaultdict
from collections.abc import Iterator

from ..._bridges import whereabouts
from ..._bridges.whereabouts import Whereabouts
from . import store
from .facts import IndexDataError
from .index import Index
from .query.api import Api
from .query.lineage import Lineage, Lineages
from .releases import NO_RELEASES
from .symbols import Symbol


@functools.cache
def _with_the_users_releases() -> Lineages:
    try:
        index = Index.load()
    except IndexDataError:  # a damaged cache mustn't hide the missing name
        index = Index.load(store.BUNDLED)
    return Lineages(Api(index))


def ask_the_index(head: str, tail: str, lineages: Lineages | None = None) -> Whereabouts:
    lineages = lineages or _with_the_users_releases()
    index, address = lineages.index, Symbol.parse(head)
    if releases := _releases(lineages, address, tail):
        existence = f"It exists in vLLM {releases}."
    else:
        existence = f"No release from {index.describe(index.everywhere)} has it."
    return Whereabouts(_homes(lineages, address), existence)


def _homes(lineages: Lineages, address: Symbol) -> list[str]:
    return [
        str(home)
        for lineage in lineages.of(address)
        for home in lineage
        if _is_uncontested(lineages, home, lineage)
    ]


def _is_uncontested(lineages: Lineages, home: Symbol, lineage: Lineage) -> bool:
    api = lineages.api
    answers = api.reader.across(api.index.everywhere, lambda: api.names.find(home))
    return all(
        found is None or releases.is_within(lineage.get(found, NO_RELEASES))
        for releases, found in answers
    )


def _releases(lineages: Lineages, address: Symbol, tail: str = "") -> str:
    api, exists = lineages.api, NO_RELEASES
    for lineage in lineages.of(address):
        for home, releases in lineage.items():
            whole = Symbol.parse(f"{home}{tail}")
            exists |= releases & api.reader.where(functools.partial(api.names.find, whole))
    return api.index.describe(exists)


def top_level_addresses(index: Index) -> Iterator[Symbol]:
    """Each module, and each name that it has defined or imported."""
    for module in index.modules():
        for name in ["", *index.importable_names(module)]:
            yield Symbol(module, name)


def write_whereabouts(index: Index) -> None:
    lineages = Lineages(Api(index))
    numbers = {module: str(number) for number, module in enumerate(index.modules())}

    def numbered(home: str, name: str) -> str:
        module, own_name = Symbol.parse(home)
        return numbers[module] if own_name == name else f"{numbers[module]}:{own_name}"

    modules: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    classes: dict[str, list[Symbol]] = defaultdict(list)
    for address in top_level_addresses(index):
        if releases := _releases(lineages, address):
            homes = " ".join(numbered(home, address.name) for home in _homes(lineages, address))
            modules[address.name, releases, homes].append(numbers[address.module])
            if lineages.defined(address):
                classes[address.name].append(address)

    parts: dict[str, list[str]] = defaultdict(list)
    parts[whereabouts.RELEASES] = list(index.releases)
    parts[whereabouts.MODULES] = list(numbers)
    parts[whereabouts.OVERRIDABLE] = list(_overridable(lineages.api, classes))
    for (name, releases, homes), each in sorted(modules.items()):
        parts[whereabouts.part_of(name)].append("\t".join([name, releases, homes, " ".join(each)]))
    with zipfile.ZipFile(whereabouts.ARCHIVE, "w") as archive:
        for part, lines in sorted(parts.items()):
            # A bare ZipInfo has a fixed date, so the same index gives the same bytes.
            archive.writestr(zipfile.ZipInfo(part), "\n".join(lines), zipfile.ZIP_LZMA)


def _overridable(api: Api, definitions: dict[str, list[Symbol]]) -> Iterator[str]:
    for name, homes in sorted(definitions.items()):
        releases = NO_RELEASES
        for home in homes:
            releases |= api.reader.where(functools.partial(api.classes.is_overridable, home))
        if releases:
            yield f"{name}\t{api.index.describe(releases)}"
