"""The installed vLLM as one more release of the index, under its own version.

It is read without being imported. What is kept of it is found only through its folder, so no
other environment ever sees it.
"""

import contextlib
import hashlib
import os
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import Version

from ...._core.detection import (
    detect_version,
    installed_version,
    package_directory,
    reported_version,
)
from ...._core.errors import UnknownVersionError
from ...base.feedback import Feedback
from ..model.facts import EXTRACTOR, IndexDataError
from ..storage import store
from ..storage.index import Index
from ..storage.store import Header, StoredRelease
from .builds import with_stored
from .files import Files, digest_of, extract
from .steps import has_source, step_tables
from .trees import INSTALLED, tree_sources

# vLLM's build labels a release with its device. Any other label is a fork's, or a commit's.
_DEVICE = re.compile(r"((cpu|cu\d+|rocm\d*|tpu|xpu|empty|precompiled)(\.|$))*")


@dataclass(frozen=True)
class Installed:
    package: Path
    name: Version
    """Its version. That is a release's own only if this is that release's code."""


def find_installed() -> Installed | None:
    """Raises `UnknownVersionError` if there is one, and nothing tells its version."""
    package = package_directory()
    if package is None:
        return None
    try:
        version, is_published = installed_version(), not (package.parent / ".git").exists()
    except UnknownVersionError:
        version, is_published = detect_version(), False  # which goes by VLLM_VERSION, or raises
    if not _DEVICE.fullmatch(version.local or ""):
        return Installed(package, version)
    # A checkout keeps the version of its last build, whatever has been pulled since.
    label = "" if is_published or version.is_devrelease else "+local"
    return Installed(package, Version(version.public + label))


def as_named(installed: Installed, named: Sequence[Version]) -> Installed:
    """Under its whole version, as pip lists it, if a command names it so."""
    labelled = [each for each in named if each.local and each.public == installed.name.public]
    if not labelled:
        return installed
    from importlib import metadata  # slow to import

    # vLLM's build adds the device to the distribution's version, and not to `__version__`.
    spellings = {reported_version(installed.package)}
    spellings.update(each.version for each in metadata.distributions(name="vllm"))
    own = (each for each in labelled if str(each) in spellings)
    return replace(installed, name=next(own, installed.name))


def with_installed(index: Index, installed: Installed, feedback: Feedback, *, fetch: bool) -> Index:
    """`index` lacks it, and holds no source tree yet."""
    files = tree_sources(INSTALLED)
    earlier = [
        position for version, position in index.versions().items() if version < installed.name
    ]
    previous = max(earlier, default=None)
    basis = None
    if previous is not None:
        start = index.stored[previous]
        basis = start.header, start.checksum, fetch or has_source(index, previous)
    digest = digest_of(files, ascii([EXTRACTOR, installed.name, basis]).encode())
    folder = hashlib.sha256(os.fsencode(installed.package.resolve())).hexdigest()[:16]
    path = _memos() / f"{folder}{store.SUFFIX}"

    stored = None
    with contextlib.suppress(IndexDataError):  # it is only a memo of the files at hand
        stored = store.read(path)
    if stored is None or stored.header.digest != digest:
        feedback.tell(f"The index lacks the installed vLLM {installed.name}, so it is read now.")
        header = Header(release=str(installed.name), previous=None, is_delta=False, digest=digest)
        stored = _read(index, previous, header, files, feedback, fetch=fetch)
        with contextlib.suppress(IndexDataError):
            store.write(stored, path)
    # With a digest it would be a source tree, which no range holds.
    header = replace(stored.header, digest=None)
    numbered = replace(stored, header=header, path=path, checksum=zlib.crc32(digest.encode()))
    return with_stored(index, [numbered])


def is_installed(stored: StoredRelease) -> bool:
    """Whether `with_installed` added it, so that its files are this environment's."""
    return stored.path is not None and stored.path.parent == _memos()


def _memos() -> Path:
    return store.cache_folder() / "installed"


def _read(
    index: Index,
    previous: int | None,
    header: Header,
    files: Files,
    feedback: Feedback,
    *,
    fetch: bool,
) -> StoredRelease:
    tables = extract(files, feedback.progress)
    if previous is None:
        return store.encode(header, tables)
    start = index.releases[previous]
    derived = step_tables(
        index,
        previous,
        index.tables(previous),
        tables,
        lambda: files,
        progress=feedback.progress,
        fetch=fetch,
        release=header.release,
    )
    if not fetch and not has_source(index, previous):
        feedback.tell(
            f"To find what it renamed, pass --fetch once, which downloads the source of {start}."
        )
    return store.encode(replace(header, previous=start), {**tables, **derived})
