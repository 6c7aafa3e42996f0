"""Builds such as `0.20.0rc1`, `0.20.0+cpu` and `0.20.0.post1`, whose API may be their own.

A build's file is in the cache, named by its whole version. `Index.load` passes over such names,
so a build never stands in for its release, and is in an index only when it is asked for.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from packaging.version import InvalidVersion, Version

from ..storage import store
from ..storage.index import Index


def is_build(version: Version) -> bool:
    return str(version) != version.base_version


def as_build(text: str) -> Version | None:
    """None for a plain release, and for what is no version."""
    try:
        version = Version(text)
    except InvalidVersion:
        return None
    return version if is_build(version) else None


def cached_builds() -> dict[Version, Path]:
    paths = store.cache_folder().glob(f"*{store.SUFFIX}")
    return {build: path for path in paths if (build := as_build(store.release_of(path)))}


def with_builds(index: Index, paths: Iterable[Path]) -> Index:
    return with_stored(index, [store.read(path) for path in paths])


def with_stored(index: Index, more: Sequence[store.StoredRelease]) -> Index:
    """In the order of their versions, so `index` must not hold a source tree yet."""
    if not more:
        return index
    return Index(sorted([*index.stored, *more], key=lambda each: Version(each.header.release)))


def with_all_builds(index: Index) -> Index:
    known = index.versions()
    return with_builds(
        index, [path for build, path in cached_builds().items() if build not in known]
    )
