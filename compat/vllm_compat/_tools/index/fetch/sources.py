"""A release's Python files, downloaded once and then kept in the user's cache."""

import contextlib
import io
import os
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from ...base.feedback import Progress, silently
from ...base.writing import write_atomically
from ..storage import store
from .files import Files, digest_of, module_files
from .package_index import open_package_index


class _Kept(NamedTuple):
    files: Files
    wheel_sha256: str | None
    """None unless the files came from a whole wheel whose hash was checked."""


def release_sources(
    version: Version, progress: Progress = silently, *, index_url: str | None = None
) -> Files:
    """For reading. They may have come by range requests, which no hash covers."""
    if kept := _load(version):
        return kept.files
    package_index = open_package_index(index_url)
    files = package_index.read(package_index.wheel(version), progress)
    keep_sources(version, files)
    return files


def has_sources(version: Version) -> bool:
    """They may yet prove to be damaged."""
    return os.path.isfile(_path(version))


def kept_sources(version: Version) -> Files | None:
    """From the cache alone."""
    kept = _load(version)
    return kept.files if kept else None


def keep_sources(version: Version, files: Files) -> None:
    """For reading only, since no hash vouches for them."""
    _keep(version, _Kept(files, None))


def checked_sources(version: Version, sha256: str | None, progress: Progress) -> Files:
    """For running: from a wheel with the hash that the package index lists, and with this one."""
    sha256 = sha256 and sha256.lower()
    kept = _load(version)
    if kept and kept.wheel_sha256 and sha256 in (None, kept.wheel_sha256):
        return kept.files
    package_index = open_package_index()
    wheel = package_index.wheel(version)
    files = package_index.read_checked(wheel, sha256, progress)
    _keep(version, _Kept(files, sha256 or str(wheel.sha256).lower()))
    return files


def _path(version: Version) -> Path:
    return store.cache_folder().with_name("sources") / f"{version}.zip"


def _load(version: Version) -> _Kept | None:
    try:
        with zipfile.ZipFile(_path(version)) as archive:
            files, seal = module_files(archive, silently, ""), archive.comment
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error):  # so fetch it anew
        return None
    sha256 = seal.partition(b" ")[0].decode("ascii", "replace")
    return _Kept(files, sha256 if seal and seal == _seal(files, sha256) else None)


def _seal(files: Files, wheel_sha256: str) -> bytes:
    """The archive's comment. It holds only while the files are as they were checked."""
    return f"{wheel_sha256} {digest_of(files)}".encode()


def _keep(version: Version, kept: _Kept) -> None:
    path, packed = _path(version), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, source in kept.files.items():
            archive.writestr(name, source)
        if kept.wheel_sha256:
            archive.comment = _seal(kept.files, kept.wheel_sha256)
    with contextlib.suppress(OSError):  # keeping them only saves time
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, packed.getvalue(), sync=False)
