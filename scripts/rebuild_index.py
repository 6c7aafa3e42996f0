"""Extract every shipped release again: `python run_tox.py -e rebuild-index`."""

import gc
import runpy
from collections.abc import Callable, Iterator
from pathlib import Path

from packaging.version import Version

from vllm_compat._tools.index.derive import shipped_matches
from vllm_compat._tools.index.derive.matching import move_tables
from vllm_compat._tools.index.fetch.files import Files
from vllm_compat._tools.index.fetch.reading import TreeReader
from vllm_compat._tools.index.fetch.snapshots import Snapshot
from vllm_compat._tools.index.fetch.sources import release_sources
from vllm_compat._tools.index.model.facts import PROOFS, Tables
from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index


def rebuilt(index: Index, files_of: Callable[[Version], Files]) -> Iterator[store.StoredRelease]:
    """Each release as `index add --into-source` stores it. An unchanged file is read only once."""
    reader = TreeReader()
    previous: str | None = None
    before: Tables = {}
    for old in (each.header for each in index.stored):
        tables = reader.tables(Snapshot.of(files_of(Version(old.release))))
        header = store.Header(
            release=old.release,
            previous=previous,
            is_delta=previous is not None,
            # Kept, since not every package index tells these.
            uploaded=old.uploaded,
            requires_python=old.requires_python,
        )
        moves = move_tables(before, tables) if before else {}
        yield store.encode(header, {**tables, **moves}, before)
        previous, before = old.release, tables


def without_proofs(stored: store.StoredRelease) -> store.StoredRelease:
    """The table of moves has them, and the wheel has no room for both."""
    lines = {name: line for name, line in stored.lines.items() if name != PROOFS}
    return store.StoredRelease(stored.header, lines)


def main() -> None:
    gc.disable()  # collecting syntax trees, which have no cycles, would take a third of the time
    releases = []
    for stored in rebuilt(Index.load(store.BUNDLED), release_sources):
        releases.append(without_proofs(stored))
        gc.collect()
        print(f"Read vLLM {stored.header.release}.", flush=True)
    store.seal(releases, store.BUNDLED)
    (store.BUNDLED / shipped_matches.FILE_NAME).unlink(missing_ok=True)
    for script in ("proven_moves.py", "moves_module.py", "bridge_tables.py"):
        runpy.run_path(str(Path(__file__).with_name(script)), run_name="__main__")


if __name__ == "__main__":
    main()
