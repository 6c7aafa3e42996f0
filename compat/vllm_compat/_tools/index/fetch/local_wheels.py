"""A wheel on this machine."""

import email
import os
import re
import zipfile
from dataclasses import dataclass

from packaging.version import InvalidVersion, Version

from ...base.feedback import Progress
from .failures import FetchError, failing_as
from .files import Files, module_files

_METADATA = re.compile(r"vllm-[^/]+\.dist-info/METADATA")


@dataclass(frozen=True)
class LocalWheel:
    version: Version
    """Always with a local label: nothing shows that the wheel is the one that was published."""
    requires_python: str | None
    files: Files


def read_local_wheel(path: str, progress: Progress) -> LocalWheel:
    problem = f"Can't read {os.path.basename(path)}"
    with failing_as(problem), zipfile.ZipFile(os.path.expanduser(path)) as archive:
        name = next(filter(_METADATA.fullmatch, archive.namelist()), None)
        if name is None:
            raise FetchError("it is not a wheel of vLLM")
        metadata = email.message_from_bytes(archive.read(name))
        try:
            version = Version(metadata.get("Version", ""))
        except InvalidVersion:
            raise FetchError("its metadata has no valid version") from None
        if version.local is None:
            version = Version(f"{version}+local")
        files = module_files(archive, progress, "Unpacking")
    return LocalWheel(version, metadata["Requires-Python"], files)
