"""A vLLM source checkout, or an installed package, as one more release of the index."""

import contextlib
import os
from pathlib import Path

from packaging.version import InvalidVersion, Version

from ...._core.detection import package_directory, reported_version
from ...._core.errors import UnknownVersionError
from ...._core.releases import without_suffixes
from ...base.feedback import Progress
from ..extract.release import COMPILED
from ..model.facts import IndexDataError
from ..storage.index import Index
from .files import is_module_file
from .snapshots import Files, Snapshot
from .tree_releases import with_snapshot

INSTALLED = "installed"


def with_tree(
    index: Index, source: str, progress: Progress, *, fetch: bool = False
) -> tuple[Index, int]:
    """The index with the tree at a path, or the `installed` one, and the tree's position."""
    package = _package_folder(source)
    snapshot = Snapshot.of(_read_files(package))
    label = INSTALLED if source == INSTALLED else "source"
    return with_snapshot(index, snapshot, label, progress, place=str(package), fetch=fetch)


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
        inside = Path("vllm", os.path.relpath(folder, package)).as_posix()
        for name in names:
            path, file = f"{inside}/{name}", os.path.join(folder, name)
            if is_module_file(path) and os.path.isfile(file):
                files[path] = b"" if path.endswith(COMPILED) else _content(file)
    return files


def _content(file: str) -> bytes:
    """Without `Path`, which would double the time for a tree's thousands of files."""
    try:
        with open(file, "rb", buffering=0) as opened:
            return opened.read()
    except OSError as error:
        raise IndexDataError(f"Can't read {file}: {error.strerror}") from None
