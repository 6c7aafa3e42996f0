"""Reading a tree of vLLM that no cache knows, beside `ast.parse` of its files; and reading again.

Each figure is the CPU time of a new process and its workers, up to an index that can be asked. The
index ends before the tree's release, so the tree's moves have to be found too.
"""

import argparse
import ast
import gc
import os
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

from packaging.version import Version

from vllm_compat._tools.base.feedback import silently
from vllm_compat._tools.index.fetch.checkout import Checkout
from vllm_compat._tools.index.fetch.files import extract
from vllm_compat._tools.index.fetch.reading import TreeReader
from vllm_compat._tools.index.fetch.snapshots import Files
from vllm_compat._tools.index.fetch.sources import keep_sources, release_sources
from vllm_compat._tools.index.fetch.trees import with_tree
from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index
from vllm_history import build

OLD, NEW = Version("0.35.0"), Version("0.36.0")
ONE_FILE = "vllm/v1/core/sched/scheduler.py"
# Each replaces a text in that file.
EDITS = {
    "after a change to one body": (b"list[Request] = []", b"list[Request] = list()"),
    "after one method is renamed": (b"def _update_after_schedule(", b"def _after_schedule("),
}


def cpu_of(work: Callable[[], object]) -> float:
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(_timed, work).result()


def _timed(work: Callable[[], object]) -> float:
    gc.disable()  # as the command does
    start = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - start


def parsing_cpu(files: Files) -> float:
    """With no time for reading the files, and none for collecting garbage."""
    start = time.process_time()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for source in files.values():
            ast.parse(source)
    return time.process_time() - start


def read(tree: Path) -> None:
    with_tree(Index.load(store.BUNDLED, before=NEW), str(tree), silently)


def again(tree: Path, old: Files) -> Iterator[tuple[str, float]]:
    yield "again, unchanged", cpu_of(partial(read, tree))
    for name, (text, replacement) in EDITS.items():
        source = (tree / ONE_FILE).read_bytes()
        if text not in source:
            sys.exit(f"{ONE_FILE} no longer has {text!r}.")
        (tree / ONE_FILE).write_bytes(source.replace(text, replacement))
        yield name, cpu_of(partial(read, tree))
    yield f"the tables of {OLD}, after those of {NEW}", cpu_of(partial(extract, old))
    keep_sources(OLD, old)
    yield f"its moves again, with the source of {OLD}", cpu_of(partial(read, tree))
    (tree / ONE_FILE).write_bytes(source)
    yield "after the rename is undone, with that source", cpu_of(partial(read, tree))


def follow(tree: Path, hashes: list[str]) -> None:
    """One reader takes each commit in turn, and has to end with the shipped release's tables."""
    checkout, reader, costs = Checkout(tree), TreeReader(), []
    for commit in hashes:
        snapshot = checkout.snapshot(checkout.commit(commit))
        start = time.process_time()
        tables = reader.tables(snapshot)
        costs.append(time.process_time() - start)
    index = Index.load(store.BUNDLED)
    if tables != index.tables(index.position(str(NEW))):
        sys.exit(f"The tables of the last commit differ from those of {NEW}.")
    first, *later = costs
    print(f"The first of {len(costs)} commits whose files are cached: {first:.2f} s")
    print(f"Each later one: median {statistics.median(later):.3f} s, at most {max(later):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", action="store_true", help="also read 200 commits in turn")
    options = parser.parse_args()
    gc.disable()
    old, new = release_sources(OLD), release_sources(NEW)
    shared = sum(len(source) for path, source in new.items() if old.get(path) == source)
    share = shared / sum(map(len, new.values()))
    print(f"{NEW} has {len(new)} files, and {share:.0%} of its bytes are in files that {OLD} has.")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"
        tree = Path(folder, "vllm")
        hashes = build(tree, old, new, tag=f"v{OLD}")
        peer = parsing_cpu(new)
        first = cpu_of(partial(read, tree))
        peer = (peer + parsing_cpu(new)) / 2
        for name, cost in chain(
            [("ast.parse", peer), ("a whole new tree", first)], again(tree, old)
        ):
            print(f"{name:<50}{cost:7.2f} s{cost / peer:7.2f} times", flush=True)
        size = sum(path.stat().st_size for path in Path(folder, "cache").rglob("facts/*"))
        print(f"The cache holds {size / 2**20:.0f} MiB.")
        if options.commits:
            follow(tree, hashes)


if __name__ == "__main__":
    main()
