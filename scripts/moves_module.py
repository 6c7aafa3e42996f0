"""Write the rows of `vllm_compat.moves`, and their types, from the index and backends' imports."""

import functools
from pathlib import Path

from vllm_compat._moved.rows import ROWS
from vllm_compat._tools.index import store
from vllm_compat._tools.index.index import Index
from vllm_compat._tools.index.query.api import Api
from vllm_compat._tools.index.query.lineage import Lineage, Lineages, releases_of
from vllm_compat._tools.index.symbols import UNKNOWN, Symbol
from vllm_compat._tools.matrix.environments import OLDEST_SUPPORTED

IMPORTS = Path(__file__).with_name("backend_imports.tsv")
FOLDER = store.BUNDLED.parents[2] / "_moved"
GENERATED = "Written by scripts/moves_module.py."


def moved_names(lineages: Lineages) -> dict[str, Lineage]:
    api, index = lineages.api, lineages.index
    supported = index.everywhere.since(index.position(str(OLDEST_SUPPORTED)))
    # A row is public, so it stays for good, and keeps its meaning.
    chosen = {name: lineages.of(Symbol.parse(address))[0] for name, address in ROWS.items()}
    counted = [line.split("\t") for line in IMPORTS.read_text(encoding="utf-8").splitlines()]
    for text, _ in sorted(counted, key=lambda row: -int(row[1])):
        address = Symbol.parse(text)
        works = api.reader.where(functools.partial(api.names.find, address))
        for lineage in lineages.of(address)[:1]:
            latest = next(iter(lineage))
            has_moved = len([each for each in lineage.values() if each & supported]) > 1
            if latest.name and (has_moved or supported & releases_of(lineage).without(works)):
                for name in (address.name, latest.name):
                    chosen.setdefault(name, lineage)
    return dict(sorted(chosen.items()))


def files() -> dict[Path, str]:
    api = Api(Index.load(store.BUNDLED))
    chosen = moved_names(Lineages(api))
    rows = "".join(f'    "{name}": "{next(iter(each))}",\n' for name, each in chosen.items())
    names = "".join(f"    {name} as {name},\n" for name in chosen)
    docstring = f'"""Each name with its latest address. {GENERATED}"""'
    return {
        FOLDER / "rows.py": f"{docstring}\n\nROWS = {{\n{rows}}}\n",
        FOLDER / "candidates.pyi": _candidates(api, chosen),
        FOLDER / "typed.pyi": f"# {GENERATED}\nfrom .candidates import (\n{names})\n",
    }


def _candidates(api: Api, chosen: dict[str, Lineage]) -> str:
    """A type checker takes nothing from a star import of a module that the release lacks.

    So star imports of all a name's homes give its type on every release. A name that they would
    miss, or confuse with a namesake, is imported from its latest address instead.
    """
    modules = sorted({home.module for lineage in chosen.values() for home in lineage})

    def is_starred(name: str, lineage: Lineage) -> bool:
        found = {api.names.exported(module, name, True) for module in modules} - {None, UNKNOWN}
        expected = {home for home, releases in lineage.items() if api.reader.is_among(releases)}
        return found == expected

    lines = [f"# {GENERATED}", "# mypy: ignore-errors", "from typing import Any", ""]
    for name, lineage in chosen.items():
        if api.reader.where(functools.partial(is_starred, name, lineage)) != api.index.everywhere:
            latest = next(iter(lineage))
            lines.append(f"from {latest.module} import {latest.name} as {latest.name}")
            if latest.name != name:
                lines.append(f"{name} = {latest.name}")
    lines += ["", *(f"from {module} import *" for module in modules)]
    return "\n".join([*lines, "", "def __getattr__(name: str) -> Any: ...", ""])


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8", newline="\n")
