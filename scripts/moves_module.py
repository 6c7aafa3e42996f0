"""Write the names of `vllm_compat.moves`, and their types, from the index."""

import functools
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from vllm_compat._bridges import addresses
from vllm_compat._tools.base.writing import write_atomically
from vllm_compat._tools.index.derive.address_table import (
    address_rows,
    address_table,
    latest_address,
)
from vllm_compat._tools.index.derive.lineage import Lineage, Lineages, releases_of
from vllm_compat._tools.index.model.releases import Releases
from vllm_compat._tools.index.model.symbols import UNKNOWN, Symbol
from vllm_compat._tools.index.query.api import Api
from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index
from vllm_compat._tools.project.environments import OLDEST_SUPPORTED

FOLDER = store.BUNDLED.parents[2] / "_bridges/moved"
GENERATED = "Written by scripts/moves_module.py."


def chosen_names(lineages: Lineages, rows: set[str]) -> dict[str, Lineage]:
    index = lineages.index
    supported = index.everywhere.since(index.position(str(OLDEST_SUPPORTED)))
    # A name is public, so it stays for good, and keeps its meaning.
    known = addresses.names_in(addresses.TABLE.read_text(encoding="utf-8"))
    chosen = {name: _kept(lineages, name, Symbol.parse(address)) for name, address in known.items()}
    for row in sorted(rows):
        latest = Symbol.parse(latest_address(row))
        lineage = _latest_at(lineages, latest) if latest.name and "\t" in row else {}
        if releases_of(lineage) & supported:
            for name in {home.name for home in lineage} - chosen.keys():
                if _means_only(lineages, name, lineage, supported):
                    chosen[name] = lineage
    return dict(sorted(chosen.items()))


def _latest_at(lineages: Lineages, address: Symbol) -> Lineage:
    """The definition that has most recently been at this very address."""
    return next(each for each in lineages.of(address) if address in each)


def _kept(lineages: Lineages, name: str, address: Symbol) -> Lineage:
    """Where a rename has lost its proof, the old name stays with the old definition."""
    lineage = _latest_at(lineages, address)
    if any(home.name == name for home in lineage):
        return lineage
    homes = (Symbol(module, name) for module in lineages.index.homes(name))
    own = [_latest_at(lineages, home) for home in homes if lineages.defined(home)]
    return max(own, key=lambda each: releases_of(each).last)


def _means_only(lineages: Lineages, name: str, lineage: Lineage, supported: Releases) -> bool:
    """Whether no supported release defines anything else of this name."""
    if name.startswith("__"):
        return False
    homes = (Symbol(module, name) for module in lineages.index.homes(name))
    return all(
        (lineages.defined(home) & supported).is_within(lineage.get(home, Releases(0)))
        for home in homes
    )


def files() -> dict[Path, str]:
    api = Api(Index.load(store.BUNDLED))
    rows = address_rows(api.index)
    chosen = chosen_names(Lineages(api), rows)
    latest = {name: str(next(iter(each))) for name, each in chosen.items()}
    names = "".join(f"    {name} as {name},\n" for name in chosen)
    return {
        addresses.TABLE: address_table(rows, latest),
        FOLDER / "candidates.pyi": _candidates(api, chosen),
        FOLDER / "__init__.pyi": f"# {GENERATED}\nfrom .candidates import (\n{names})\n",
    }


def _candidates(api: Api, chosen: dict[str, Lineage]) -> str:
    """A type checker takes nothing from a star import of a module that the release lacks.

    So star imports of all a name's homes give its type on every release. Where a namesake is in
    the way, those homes come first, for mypy, and again last, for pyright. A name that they would
    still miss or confuse is imported from its latest address instead.
    """
    public = (each for name, each in chosen.items() if not name.startswith("_"))
    modules = sorted({home.module for lineage in public for home in lineage})
    offering = defaultdict(list)
    for module in modules:
        for name in api.index.importable_names(module):
            offering[name].append(module)

    def offered(name: str, among: Iterable[str]) -> set[Symbol | None]:
        return {api.names.exported(module, name, True) for module in among} - {None, UNKNOWN}

    def expected(name: str) -> set[Symbol]:
        return {home for home, releases in chosen[name].items() if api.reader.is_among(releases)}

    def is_confused(name: str) -> bool:
        return bool(expected(name)) and offered(name, offering[name]) > expected(name)

    confused = (name for name in chosen if api.reader.where(functools.partial(is_confused, name)))
    preferred = {home.module for name in confused for home in chosen[name]} & {*modules}

    def is_starred(name: str) -> bool:
        first = offered(name, preferred.intersection(offering[name]))
        return (first or offered(name, offering[name])) == expected(name)

    lines = [f"# {GENERATED}", "# mypy: ignore-errors", "from typing import Any", ""]
    for name, lineage in chosen.items():
        if api.reader.where(functools.partial(is_starred, name)) != api.index.everywhere:
            latest = next(iter(lineage))
            lines.append(f"from {latest.module} import {latest.name} as {latest.name}")
            if latest.name != name:  # a stub exports no name that an import changes
                lines.append(f"{name} = {latest.name}")
    others = [module for module in modules if module not in preferred]
    in_order = [*sorted(preferred), *others, *sorted(preferred)]
    lines += ["", *(f"from {module} import *" for module in in_order)]
    return "\n".join([*lines, "", "def __getattr__(name: str) -> Any: ...", ""])


if __name__ == "__main__":
    for path, text in files().items():
        write_atomically(path, text.encode())
