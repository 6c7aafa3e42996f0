"""Support a new vLLM release: `python run_tox.py -e add-release -- VERSION`."""

import functools
import runpy
import sys
from collections.abc import Iterator
from pathlib import Path

from vllm_compat._shims.registry import SHIMS
from vllm_compat._tools.cli.main import main
from vllm_compat._tools.index import store
from vllm_compat._tools.index.api import Api
from vllm_compat._tools.index.changes import Form, differences, form_of
from vllm_compat._tools.index.index import Index
from vllm_compat._tools.index.lineage import Lineages, home_at
from vllm_compat._tools.index.names import UNKNOWN, Symbol

SCRIPTS = Path(__file__).parent


def upstream_changes(index: Index, new: int) -> Iterator[tuple[str, str]]:
    """Each shim with a change, since the previous release, to a symbol that it bridges."""
    api, old = Api(index), index.previous[new] or 0
    lineages = Lineages(api)

    def state(symbol: Symbol, position: int) -> tuple[Symbol, Form, object] | None:
        head, dot, members = symbol.name.partition(".")
        homes = (home_at(each, position) for each in lineages.of(Symbol(symbol.module, head)))
        home = next(filter(None, homes), None)
        if home is None:
            return None
        found = api.find(
            Symbol(home.module, f"{home.name}{dot}{members}".removesuffix(".__init__"))
        )
        if found is None or found == UNKNOWN:
            return None
        return home, form_of(api, found), [api.about(found, key) for key in ("returns", "value")]

    for shim in SHIMS.values():
        for symbol in map(Symbol.parse, shim.upstream):
            before, after = (api.at(p, functools.partial(state, symbol, p)) for p in (old, new))
            if before and after:
                changes = [f"moves to {after[0].module}"] * (before[0] != after[0])
                changes += differences(before[1], after[1])
                changes += ["has another type"] * (before[2] != after[2])
            else:
                changes = ["is gone"] * bool(before) + ["is new"] * bool(after)
            if changes:
                yield shim.name, f"{symbol.name} {', '.join(changes)}"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if status := main(["index", "add", sys.argv[1], "--into-source"]):
        sys.exit(status)
    known = Index.load(store.BUNDLED)
    added = known.position(sys.argv[1])
    runpy.run_path(str(SCRIPTS / "moves_module.py"), run_name="__main__")
    matrix = runpy.run_path(str(SCRIPTS / "tox_matrix.py"))
    matrix["PYPROJECT"].write_text(matrix["pyproject"](known.releases[added]), encoding="utf-8")
    lines = [f"  {shim}: {change}" for shim, change in upstream_changes(known, added)]
    print("Changes to what the shims bridge:", *lines or ["  none"], sep="\n")
    print(f"Now run: python run_tox.py -e unit,package,vllm-{known.releases[added]}")
