"""A release's Python files, downloaded once and then kept in the user's cache."""

import contextlib
import os
import zipfile
import zlib
from pathlib import Path

from packaging.version import Version

from .. import store
from .files import Files, Progress, silently
from .wheels import PackageIndex, module_files


def release_sources(version: Version, progress: Progress = silently) -> Files:
    path = store.cache_folder().with_name("sources") / f"{version}.zip"
    with (
        contextlib.suppress(OSError, EOFError, zipfile.BadZipFile, zlib.error),  # so fetch it anew
        zipfile.ZipFile(path) as archive,
    ):
        return module_files(archive, silently, "")
    package_index = PackageIndex()
    files = package_index.read(package_index.wheel(version), progress)
    with contextlib.suppress(OSError):  # keeping them only saves time
        _keep(files, path)
    return files


def _keep(files: Files, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}.part")
    try:
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, source in files.items():
                archive.writestr(name, source)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
