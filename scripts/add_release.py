"""Support a new vLLM release: `python run_tox.py -e add-release -- VERSION`."""

import functools
import runpy
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from unlisted import unlisted
from vllm_compat._shims.registry import SHIMS
from vllm_compat._tools.cli.main import main
from vllm_compat._tools.index.derive.lineage import Lineages, home_at
from vllm_compat._tools.index.model.releases import Releases
from vllm_compat._tools.index.model.symbols import UNKNOWN, Symbol
from vllm_compat._tools.index.query.api import Api
from vllm_compat._tools.index.query.changes import Form, differences, form_of
from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index

SCRIPTS = Path(__file__).parent


class State(NamedTuple):
    home: Symbol
    form: Form
    types: tuple[str | None, ...]


def changes_between(before: State | None, after: State | None) -> list[str]:
    if before is None:
        return [] if after is None else ["is new"]
    if after is None:
        return ["is gone"]
    changes = []
    if before.home != after.home:
        changes.append(f"moves to {after.home.module}")
    changes += differences(before.form, after.form)
    if before.types != after.types:
        changes.append("has another type")
    return changes


def upstream_changes(index: Index, new: int) -> Iterator[tuple[str, str]]:
    """Each shim with a change, since the previous release, to a symbol that it bridges."""
    api, old = Api(index), index.previous[new] or 0
    lineages = Lineages(api)

    def state(symbol: Symbol, position: int) -> State | None:
        head, dot, members = symbol.name.partition(".")
        homes = (home_at(each, position) for each in lineages.of(Symbol(symbol.module, head)))
        home = next(filter(None, homes), None)
        if home is None:
            return None
        found = api.names.find(
            Symbol(home.module, f"{home.name}{dot}{members}".removesuffix(".__init__"))
        )
        if found is None or found == UNKNOWN:
            return None
        return State(home, form_of(api, found), (api.facts.returns(found), api.facts.value(found)))

    for shim in SHIMS.values():
        for symbol in map(Symbol.parse, shim.upstream):
            before, after = (
                api.reader.at(p, functools.partial(state, symbol, p)) for p in (old, new)
            )
            if changes := changes_between(before, after):
                yield shim.name, f"{symbol.name} {', '.join(changes)}"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if status := main(["index", "add", sys.argv[1], "--into-source"]):
        sys.exit(status)
    known = Index.load(store.BUNDLED)
    added = known.position(sys.argv[1])
    for script in ("proven_moves.py", "moves_module.py", "bridge_tables.py"):
        runpy.run_path(str(SCRIPTS / script), run_name="__main__")
    matrix = runpy.run_path(str(SCRIPTS / "tox_matrix.py"))
    matrix["PYPROJECT"].write_text(matrix["pyproject"](known.releases[added]), encoding="utf-8")
    lines = [f"  {shim}: {change}" for shim, change in upstream_changes(known, added)]
    print("Changes to what the shims bridge:", *lines or ["  none"], sep="\n")
    lines = [f"  {line}" for line in unlisted(known, list(SHIMS.values()), Releases.only(added))]
    print("Fields and switches that are in no list:", *lines or ["  none"], sep="\n")
    print(f"Now run: python run_tox.py -e unit,package,vllm-{known.releases[added]}")
