"""Write the table of the shipped releases' moves, from the index and the releases' source.

It reads the releases that the table lacks, so delete the table after a change to the matcher.
"""

import functools
import gc
from collections.abc import Callable

from packaging.version import Version

from vllm_compat._tools.index.derive import shipped_matches
from vllm_compat._tools.index.derive.address_table import write_address_table
from vllm_compat._tools.index.derive.matching import find_matches
from vllm_compat._tools.index.derive.sides import Side, with_source
from vllm_compat._tools.index.fetch.files import Files
from vllm_compat._tools.index.fetch.sources import release_sources
from vllm_compat._tools.index.model.matches import Match
from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index


def matches_of(index: Index, position: int, files_of: Callable[[Version], Files]) -> list[Match]:
    before, after = (
        files_of(Version(each)) for each in index.releases[position - 1 : position + 1]
    )
    old, new = Side(index.tables(position - 1)), Side(index.tables(position))
    return find_matches(*with_source(old, new, before, after))


def write_tables(index: Index) -> None:
    """The table of moves, and those from which run time finds a moved name."""
    known = dict(shipped_matches.load())
    files_of = functools.lru_cache(maxsize=1)(release_sources)
    for position, release in list(enumerate(index.releases))[1:]:
        if release not in known:
            known[release] = matches_of(index, position, files_of)
            gc.collect()
            print(f"Matched vLLM {release}.", flush=True)
    shipped_matches.write({release: known[release] for release in index.releases[1:]})
    write_address_table(index)


if __name__ == "__main__":
    gc.disable()
    write_tables(Index.load(store.BUNDLED))
