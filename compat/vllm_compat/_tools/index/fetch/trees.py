"""A vLLM source checkout, or an installed package, as one more release of the index."""

import contextlib
import hashlib
import os
from pathlib import Path

from packaging.version import InvalidVersion, Version

from ...._core.detection import package_directory, reported_version
from ...._core.errors import UnknownVersionError
from ...._core.releases import without_suffixes
from ...base.feedback import Progress
from ..derive.matching import move_tables
from ..extract.release import COMPILED
from ..model.facts import EXTRACTOR, MODULES, IndexDataError, Tables
from ..storage import store
from ..storage.index import Index
from .files import Files, digest_of, extract, is_module_file

INSTALLED = "installed"
# vLLM's build writes or downloads these, so a checkout lacks them.
_BUILT = ("vllm._version", "vllm.vllm_flash_attn", "vllm.third_party")


def with_tree(index: Index, source: str, progress: Progress) -> tuple[Index, int]:
    """The index with the tree at a path, or the `installed` one, and the tree's position."""
    package = _package_folder(source)
    files = _read_files(package)
    label = INSTALLED if source == INSTALLED else "source"
    while label in index.releases:
        label += "'"
    digest = digest_of(files, repr([label, index.releases]).encode())
    # One file for each folder, so that following vLLM's main doesn't fill the disk.
    name = hashlib.sha256(os.fsencode(package)).hexdigest()[:16]
    cached = store.cache_folder() / "trees" / f"{name}{store.SUFFIX}"

    stored = None
    with contextlib.suppress(IndexDataError):  # it is only a memo of the files at hand
        stored = store.read(cached)
    wanted = EXTRACTOR, digest
    if stored is None or (stored.header.extractor, stored.header.digest) != wanted:
        stored = _index_tree(index, extract(files, progress), label, digest)
        with contextlib.suppress(IndexDataError):
            store.write(stored, cached)
    index = index.including(stored)
    return index, index.releases.index(label)


def tree_sources(source: str) -> Files:
    return _read_files(_package_folder(source))


def versions_of(index: Index, source: str | None) -> list[Version]:
    """What version checks see on each release. A tree with no version is a dev build."""
    numbered = {position: version for version, position in index.versions().items()}
    versions: list[Version] = []
    for position in range(len(index.releases)):
        version = numbered.get(position)
        if version is None:
            version = Version(f"{versions[-1].base_version}.1.dev0")
            with contextlib.suppress(InvalidVersion, UnknownVersionError):
                reported = without_suffixes(Version(reported_version(_package_folder(str(source)))))
                version = reported if reported >= versions[0] else version
        versions.append(without_suffixes(version))
    return versions


def _package_folder(source: str) -> Path:
    if source == INSTALLED:
        package = package_directory()
        if package is None:
            raise IndexDataError("vLLM is not installed in this environment.")
        return package.resolve()
    if "://" in source:  # it isn't repeated, since it may hold a credential
        raise IndexDataError("A vLLM source tree is a folder, not a URL. Clone it first.")
    folder = Path(os.path.expanduser(source))
    if os.path.isfile(folder / "vllm/__init__.py"):
        return (folder / "vllm").resolve()
    if os.path.isfile(folder / "__init__.py") and folder.resolve().name == "vllm":
        return folder.resolve()
    raise IndexDataError(f"{source} is not a vLLM source tree: it has no vllm/__init__.py.")


def _read_files(package: Path) -> Files:
    files = {}
    for folder, _, names in os.walk(package):
        for file in (Path(folder, name) for name in names):
            path = f"vllm/{file.relative_to(package).as_posix()}"
            if is_module_file(path) and file.is_file():
                try:
                    files[path] = b"" if path.endswith(COMPILED) else file.read_bytes()
                except OSError as error:
                    raise IndexDataError(f"Can't read {file}: {error.strerror}") from None
    return files


def _index_tree(index: Index, tables: Tables, label: str, digest: str) -> store.StoredRelease:
    # By its modules, since a checkout's version number lags its API or is missing.
    names = tables[MODULES].keys()
    closest = min(
        reversed(range(len(index.releases))),
        key=lambda position: len(names ^ index.table(position, MODULES).keys()),
    )
    before = index.tables(closest)
    if not any(info.get("compiled") for info in tables[MODULES].values()):
        for module, info in before[MODULES].items():
            if info.get("compiled") or module.startswith(_BUILT):
                tables[MODULES].setdefault(module, info)
                if module in before:
                    tables.setdefault(module, before[module])
    tables.update(move_tables(before, tables))
    header = store.Header(
        release=label, previous=index.releases[closest], is_delta=False, digest=digest
    )
    return store.encode(header, tables)
