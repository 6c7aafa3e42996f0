"""Add a release or a build to the user's cache, or to the package's own data."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from packaging.version import InvalidVersion, Version

from ...._core.errors import UsageError
from ...base.feedback import Progress, silently
from ..derive.address_table import write_address_table
from ..derive.matching import move_tables
from ..model.facts import IndexDataError, Tables
from ..storage import store
from ..storage.index import Index
from ..storage.store import Header
from .builds import as_build, is_build
from .files import Files, extract
from .local_wheels import read_local_wheel
from .package_index import open_package_index
from .sources import keep_sources, kept_sources
from .steps import step_tables

if TYPE_CHECKING:
    from .download.wheels import Wheel


class Added(NamedTuple):
    release: str
    path: Path
    is_new: bool
    yanked_for: str | None = None
    """None unless the wheel is yanked. Empty if the package index gives no reason."""
    shortfall: str = ""
    """A sentence, if less is known of it than could be."""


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

    return Downloader(index_url, progress).add(version, into_source=into_source)


class Downloader:
    def __init__(self, index_url: str | None, progress: Progress) -> None:
        self._package_index, self._progress = open_package_index(index_url), progress
        self.wheels = self._package_index.wheels()

    def wheel(self, version: Version) -> Wheel:
        """Where there is none, the package index raises with what it has instead."""
        return self.wheels.get(version) or self._package_index.wheel(version)

    def add(self, version: Version, *, into_source: bool = False) -> Added:
        wheel = self.wheel(version)
        header = Header(
            release=str(wheel.version),
            previous=None,
            is_delta=False,
            uploaded=wheel.upload_time.date().isoformat() if wheel.upload_time else None,
            requires_python=wheel.requires_python,
        )
        files, shortfall = self._package_index.read(wheel, self._progress), ""
        tables = extract(files, self._progress)
        if into_source:
            path = store_release(header, tables, into_source=True)
            write_address_table(Index.load(store.BUNDLED))
        else:
            shortfall = self._fetch_the_one_before(wheel.version)
            path = store_release(header, tables, into_source=False, files=files)
            if not is_build(version):
                keep_sources(wheel.version, files)  # the next release is compared with them
        yanked_for = (wheel.yanked_reason or "") if wheel.is_yanked else None
        return Added(header.release, path, is_new=True, yanked_for=yanked_for, shortfall=shortfall)

    def _fetch_the_one_before(self, version: Version) -> str:
        """Put its source into the cache, or say why fewer changes will be known."""
        previous = max(Index.load(before=version).versions(), default=None)
        if previous is None or kept_sources(previous):
            return ""
        unknown = f"The renames in vLLM {version} stay unknown without the source of {previous}."
        if previous not in self.wheels:
            return f"{unknown} The package index has no wheel of it."
        try:
            keep_sources(previous, self._package_index.read(self.wheels[previous], self._progress))
        except IndexDataError as error:
            return f"{unknown} {error}"
        return ""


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
    return store_release(
        header, extract(wheel.files, progress), into_source=False, files=wheel.files
    )


def store_release(
    header: Header, tables: Tables, *, into_source: bool, files: Files | None = None
) -> Path:
    """A cached release is stored whole, so that it outlives any change to the package's data."""
    folder = store.BUNDLED if into_source else store.cache_folder()
    index = Index.load(store.BUNDLED, folder, before=Version(header.release))
    before = None
    if index.releases:
        previous = index.everywhere.last
        before = index.tables(previous)
        if files is None:  # the scripts derive the rest for the package's own releases
            derived = move_tables(before, tables)
        else:
            derived = step_tables(
                index,
                previous,
                before,
                tables,
                lambda: files,
                progress=silently,
                fetch=False,
                release=header.release,
            )
        tables = {**tables, **derived}
        header = replace(header, previous=index.releases[-1], is_delta=into_source)
    path = folder / f"{header.release}{store.SUFFIX}"
    store.write(store.encode(header, tables, before if into_source else None), path)
    return path
