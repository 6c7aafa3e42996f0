"""Add a release to the user's cache, or to the package's own data."""

from dataclasses import replace
from pathlib import Path

from packaging.version import Version

from ...._core.releases import parse_release
from .. import store
from ..address_table import write_address_table
from ..facts import MOVES, IndexDataError, Tables
from ..index import Index
from ..matching import find_moves
from ..store import Header
from .files import Progress, extract
from .wheels import PackageIndex


def add_release(
    release: str, *, index_url: str | None, into_source: bool, progress: Progress
) -> tuple[Path, bool]:
    """The release's file, and whether it was written now."""
    version = parse_release(release)
    if into_source and not (store.BUNDLED.parents[4] / "pyproject.toml").is_file():
        raise IndexDataError("--into-source needs vllm-compat installed from a clone, with -e.")
    for path in store.release_files(store.BUNDLED):
        if not into_source and Version(store.release_of(path)) == version:
            return path, False

    package_index = PackageIndex(index_url)
    wheel = package_index.wheel(version)
    header = Header(
        release=str(wheel.version),
        previous=None,
        is_delta=False,
        uploaded=wheel.upload_time.date().isoformat() if wheel.upload_time else None,
        requires_python=wheel.requires_python,
    )
    tables = extract(package_index.read(wheel, progress), progress)
    path = store_release(header, tables, into_source=into_source)
    if into_source:
        write_address_table(Index.load(store.BUNDLED))
    return path, True


def store_release(header: Header, tables: Tables, *, into_source: bool) -> Path:
    """A cached release is stored whole, so that it outlives any change to the package's data."""
    folder = store.BUNDLED if into_source else store.cache_folder()
    index = Index.load(store.BUNDLED, folder, before=Version(header.release))
    before = None
    if index.releases:
        before = index.tables(len(index.releases) - 1)
        tables = {**tables, MOVES: find_moves(before, tables)}
        header = replace(header, previous=index.releases[-1], is_delta=into_source)
    path = folder / f"{header.release}{store.SUFFIX}"
    store.write(store.encode(header, tables, before if into_source else None), path)
    return path
