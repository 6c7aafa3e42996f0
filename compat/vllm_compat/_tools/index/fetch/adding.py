"""Add a release or a build to the user's cache, or to the package's own data."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from ...._core.errors import UsageError
from ...base.feedback import Progress
from ..derive.address_table import write_address_table
from ..derive.matching import move_tables
from ..model.facts import IndexDataError, Tables
from ..storage import store
from ..storage.index import Index
from ..storage.store import Header
from .builds import as_build
from .files import extract
from .local_wheels import read_local_wheel
from .package_index import open_package_index


class Added(NamedTuple):
    release: str
    path: Path
    is_new: bool
    yanked_for: str | None = None
    """None unless the wheel is yanked. Empty if the package index gives no reason."""


def add_release(
    release: str, *, index_url: str | None, into_source: bool, progress: Progress
) -> Added:
    """`release` may also be a build, or the path of a wheel."""
    if "://" in release:
        raise UsageError("Give a version or a wheel's path. An index's URL goes in --index-url.")
    if into_source and (release.endswith(".whl") or as_build(release)):
        raise UsageError("--into-source takes a plain release, such as 0.19.1.")
    if release.endswith(".whl"):
        path = _add_local_wheel(release, progress)
        return Added(store.release_of(path), path, is_new=True)

    version = _parse_version(release)
    if into_source and not (store.BUNDLED.parents[4] / "pyproject.toml").is_file():
        raise IndexDataError("--into-source needs vllm-compat installed from a clone, with -e.")
    for shipped in () if into_source else Index.load(store.BUNDLED).stored:
        if shipped.path and Version(shipped.header.release) == version:
            return Added(shipped.header.release, shipped.path, is_new=False)

    package_index = open_package_index(index_url)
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
    yanked_for = (wheel.yanked_reason or "") if wheel.is_yanked else None
    return Added(header.release, path, is_new=True, yanked_for=yanked_for)


def _parse_version(text: str) -> Version:
    try:
        return Version(text)
    except InvalidVersion:  # the text isn't repeated, since it may be a misplaced credential
        raise UsageError(
            "That is not a vLLM release such as 0.19.1, a build such as 0.20.0rc1, or a .whl file."
        ) from None


def _add_local_wheel(path: str, progress: Progress) -> Path:
    wheel = read_local_wheel(path, progress)
    oldest = min(Index.load(store.BUNDLED).versions())
    if Version(wheel.version.base_version) < oldest:  # as from a clone without tags
        raise IndexDataError(
            f"{path} has version {wheel.version}, which is before every indexed release. "
            "Unpack it, and give the folder to --vllm-source."
        )
    header = Header(
        release=str(wheel.version),
        previous=None,
        is_delta=False,
        requires_python=wheel.requires_python,
    )
    return store_release(header, extract(wheel.files, progress), into_source=False)


def store_release(header: Header, tables: Tables, *, into_source: bool) -> Path:
    """A cached release is stored whole, so that it outlives any change to the package's data."""
    folder = store.BUNDLED if into_source else store.cache_folder()
    index = Index.load(store.BUNDLED, folder, before=Version(header.release))
    before = None
    if index.releases:
        before = index.tables(len(index.releases) - 1)
        tables = {**tables, **move_tables(before, tables)}
        header = replace(header, previous=index.releases[-1], is_delta=into_source)
    path = folder / f"{header.release}{store.SUFFIX}"
    store.write(store.encode(header, tables, before if into_source else None), path)
    return path
