"""Take the newest release out of the index, the tables' sources and the shims' lists.

It rewrites the checkout that it runs in, so only `rehearse_release.py` runs it, in a copy.
"""

import functools
import re

from packaging.version import Version

from bridges import evidence, hearing
from vllm_compat._bridges import addresses
from vllm_compat._shims.common.switch_reads import switches_read
from vllm_compat._shims.registry import SHIMS
from vllm_compat._tools.index.derive.lineage import Lineages, home_at
from vllm_compat._tools.index.fetch.sources import release_sources
from vllm_compat._tools.index.model.releases import Releases
from vllm_compat._tools.index.model.symbols import Symbol
from vllm_compat._tools.index.query.api import Api
from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index

SHIMS_FOLDER = store.BUNDLED.parents[2] / "_shims"


def members(lineages: Lineages, positions: Releases) -> set[str]:
    """Those of the shims' records and base classes."""
    api, names = lineages.api, set[str]()
    classes = [each.address for shim in SHIMS.values() for each in shim.records]
    classes += [each.upstream for shim in SHIMS.values() for each in shim.bases]
    for lineage in (each for cls in classes for each in lineages.of(Symbol.parse(cls))):
        for position in positions:
            if home := home_at(lineage, position):
                names.update(api.reader.at(position, functools.partial(api.classes.fields, home)))
                keys = (key.partition(".") for key in api.index.table(position, home.module))
                names.update(member for owner, _, member in keys if owner == home.name)
    return names


def switches(release: str) -> set[str]:
    files = release_sources(Version(release))
    code = [each for shim in SHIMS.values() for each in shim.switches.addresses()]
    return switches_read(code, lambda path: files.get(path, b""))


def forget_in_shims(lineages: Lineages) -> None:
    index = lineages.index
    newest = Releases.only(index.everywhere.last)
    names = members(lineages, newest) - members(lineages, index.everywhere.without(newest))
    names |= switches(index.releases[-1]) - switches(index.releases[-2])
    forgotten = set()
    for path in SHIMS_FOLDER.rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        for name in names.intersection(re.findall(r'(?<=")\w+(?=")', text)):
            text = text.replace(f'"{name}"', '"forgotten"')
            forgotten.add(name)
        path.write_text(text, encoding="utf-8")
    print("The shims no longer know:", ", ".join(sorted(forgotten)))


def earlier_names_of_moves(lineages: Lineages) -> dict[str, str]:
    """Without those that came with the newest release, and each at its address before that."""
    newest = Releases.only(lineages.index.everywhere.last)
    names = {}
    for name, address in addresses.moved_names().items():
        latest = Symbol.parse(address)
        lineage = next(each for each in lineages.of(latest) if latest in each)
        earlier = [home for home, releases in lineage.items() if releases.without(newest)]
        is_first_move = len(earlier) == 1 < len(lineage)
        if not is_first_move and any(home.name == name for home in earlier):
            names[name] = str(earlier[0])
    return names


def main() -> None:
    index = Index.load(store.BUNDLED)
    lineages, release = Lineages(Api(index)), index.releases[-1]
    forget_in_shims(lineages)
    rows = (f"{name}\t{address}\n" for name, address in earlier_names_of_moves(lineages).items())
    addresses.TABLE.write_text(addresses.HEADER + "".join(rows), encoding="utf-8")
    for path in (evidence.FILE, hearing.FILE):
        lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
        kept = (line for line in lines if not line.startswith(f"{release}\t"))
        path.write_text("".join(kept), encoding="utf-8")
    store.seal(index.stored[:-1], store.BUNDLED)
    (store.BUNDLED / f"{release}{store.SUFFIX}").unlink(missing_ok=True)


if __name__ == "__main__":
    main()
