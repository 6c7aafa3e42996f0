"""Build the archive in which run time finds what the index knows of an address."""

import functools
import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator

from ...._bridges import whereabouts
from ...._bridges.whereabouts import LookAlike
from ..model.releases import NO_RELEASES, Releases
from ..model.symbols import Symbol
from ..query.api import Api
from ..storage.index import Index
from .lineage import Lineage, Lineages, home_at, releases_of


def homes_of(lineages: Lineages, address: Symbol) -> list[str]:
    given = lineages.api.reader.where(lambda: lineages.api.names.find(address))
    return [
        str(home)
        for lineage in lineages.meant_by(address)
        for home in lineage
        if _is_uncontested(lineages, home, lineage, given)
    ]


def look_alikes(lineages: Lineages, address: Symbol) -> list[LookAlike]:
    """What the definition may have been before its first release, and after its last."""
    index, found = lineages.index, []
    for lineage in lineages.meant_by(address)[:1]:
        first, last = releases_of(lineage).first, releases_of(lineage).last
        start, end = (str(home_at(lineage, position)) for position in (first, last))
        earlier = [old for old, new in lineages.unproven(first).items() if new == start]
        if len(earlier) == 1:
            found.append(LookAlike("Before", index.releases[first], earlier[0]))
        if last + 1 in index.everywhere and (new := lineages.unproven(last + 1).get(end)):
            found.append(LookAlike("Since", index.releases[last + 1], new))
    return found


def _is_uncontested(lineages: Lineages, home: Symbol, lineage: Lineage, given: Releases) -> bool:
    api = lineages.api
    answers = api.reader.across(api.index.everywhere, lambda: api.names.find(home))
    # Where the address itself leads somewhere, `resolve` asks no further.
    return all(
        found is None or releases.without(given).is_within(lineage.get(found, NO_RELEASES))
        for releases, found in answers
    )


def releases_in_words(lineages: Lineages, address: Symbol) -> str:
    api, exists = lineages.api, NO_RELEASES
    for lineage in lineages.meant_by(address):
        for home, releases in lineage.items():
            exists |= releases & api.reader.where(functools.partial(api.names.find, home))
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

    modules: dict[tuple[str, ...], list[str]] = defaultdict(list)
    classes: dict[str, list[Symbol]] = defaultdict(list)
    for address in top_level_addresses(index):
        if releases := releases_in_words(lineages, address):
            homes = " ".join(numbered(home, address.name) for home in homes_of(lineages, address))
            alike = " ".join(
                f"{each.when},{each.release},{numbered(each.address, address.name)}"
                for each in look_alikes(lineages, address)
            )
            modules[address.name, releases, homes, alike].append(numbers[address.module])
            if lineages.defined(address):
                classes[address.name].append(address)

    parts: dict[str, list[str]] = defaultdict(list)
    parts[whereabouts.RELEASES] = list(index.releases)
    parts[whereabouts.MODULES] = list(numbers)
    parts[whereabouts.OVERRIDABLE] = list(_overridable(lineages.api, classes))
    for (name, *cells), each in sorted(modules.items()):
        parts[whereabouts.part_of(name)].append("\t".join([name, *cells, " ".join(each)]))
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for part, lines in sorted(parts.items()):
            # A bare ZipInfo has a fixed date, so the same index gives the same bytes.
            archive.writestr(zipfile.ZipInfo(part), "\n".join(lines), zipfile.ZIP_LZMA)
    whereabouts.ARCHIVE.write_bytes(data.getvalue())


def _overridable(api: Api, definitions: dict[str, list[Symbol]]) -> Iterator[str]:
    for name, homes in sorted(definitions.items()):
        releases = NO_RELEASES
        for home in homes:
            releases |= api.reader.where(functools.partial(api.classes.is_overridable, home))
        if releases:
            yield f"{name}\t{api.index.describe(releases)}"
