"""From a release's files to its tables."""

import gc
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from typing import Protocol, TypeVar

from ..extract.release import COMPILED, assemble, read_module
from ..facts import IndexDataError, Tables

Item = TypeVar("Item")
Files = dict[str, bytes]
"""Contents by path, such as `vllm/envs.py`. A compiled module's are empty."""

_FILES_PER_TASK = 64


class Progress(Protocol):
    def __call__(self, items: Iterable[Item], total: int, label: str) -> Iterable[Item]: ...


def silently(items: Iterable[Item], total: int, label: str) -> Iterable[Item]:
    return items


def is_module_file(path: str) -> bool:
    return path.startswith("vllm/") and path.endswith((".py", *COMPILED))


def extract(files: Files, progress: Progress = silently) -> Tables:
    if "vllm/__init__.py" not in files:
        raise IndexDataError("There is no vllm/__init__.py among the files.")
    paths = sorted(files)
    sources = [files[path] for path in paths]
    if len(paths) <= _FILES_PER_TASK:
        return assemble(map(read_module, paths, sources))
    # Syntax trees have no cycles, and collecting them takes a third of the time.
    with ProcessPoolExecutor(initializer=gc.disable) as pool:
        modules = pool.map(read_module, paths, sources, chunksize=_FILES_PER_TASK)
        return assemble(progress(modules, len(paths), "Reading"))
