"""Find a wheel of vLLM on the user's package index, and read its Python files."""

import contextlib
import datetime
import hashlib
import io
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO
from urllib.parse import urlsplit

import pypi_simple
import requests
import smart_open
from packaging.utils import BuildTag, parse_wheel_filename
from packaging.version import Version

from ..extract.release import COMPILED
from ..facts import IndexDataError
from .builds import is_build
from .files import Files, Progress, is_module_file
from .network import FetchError, failing_as, open_session
from .settings import read_settings

_READ_AHEAD_BYTES = 1 << 18


@dataclass(frozen=True, kw_only=True)
class Wheel:
    filename: str
    version: Version
    build_tag: BuildTag
    is_yanked: bool
    upload_time: datetime.datetime | None
    requires_python: str | None
    sha256: str | None
    url: str = field(repr=False)

    def preference(self) -> tuple[bool, bool, BuildTag, str]:
        return not self.is_yanked, "x86_64" in self.filename, self.build_tag, self.filename


class _Client(pypi_simple.PyPISimple):
    def get_project_url(self, project: str) -> str:
        """The query, which may hold a token, stays at the end."""
        parts = urlsplit(self.endpoint.removesuffix("/"))
        return parts._replace(path=f"{parts.path.rstrip('/')}/{project}/").geturl()


class PackageIndex:
    def __init__(self, url: str | None = None) -> None:
        settings = read_settings(url)
        self._address = settings.index
        self._session = open_session(settings)

    def wheels(self) -> dict[Version, Wheel]:
        """The best wheel of each version. As in pip, a yanked one serves if there is no other."""
        client = _Client(self._address.url, session=self._session)
        with failing_as(f"Can't list vLLM's releases on {self._address.label}"):
            packages = client.get_project_page("vllm").packages
        wheels = sorted(filter(None, map(_as_wheel, packages)), key=Wheel.preference)
        return {each.version: each for each in wheels}

    def wheel(self, version: Version) -> Wheel:
        """Of that very version: a release never stands in for a build, nor a build for it."""
        wheels = self.wheels()
        if version in wheels:
            return wheels[version]
        problem = f"On {self._address.label}, there is no wheel of vLLM {version}."
        release = Version(version.base_version)
        if related := sorted(each for each in wheels if Version(each.base_version) == release):
            problem += f" It has {', '.join(map(str, related))}."
        elif newest := newest_release(wheels):
            problem += f" The newest is {newest}."
        raise IndexDataError(problem)

    def read(self, wheel: Wheel, progress: Progress) -> Files:
        with (
            failing_as(f"Can't read {wheel.filename}"),
            self._open(wheel) as file,
            zipfile.ZipFile(file) as archive,
        ):
            return module_files(archive, progress, "Downloading")

    @contextlib.contextmanager
    def _open(self, wheel: Wheel) -> Iterator[IO[bytes]]:
        # A wheel is hundreds of MB of compiled kernels. Seeking skips them, by range requests.
        first_byte = {"Range": "bytes=0-0", "Accept-Encoding": "identity"}
        with self._session.get(wheel.url, headers=first_byte, stream=True) as response:
            if response.status_code != requests.codes.partial_content:
                with tempfile.TemporaryFile() as whole:
                    _download(response, whole, wheel.sha256)
                    yield whole
                return
        options = {"session": self._session}
        with smart_open.open(
            wheel.url, "rb", compression="disable", transport_params=options
        ) as remote:
            yield io.BufferedReader(remote, _READ_AHEAD_BYTES)  # type: ignore[type-var]


def newest_release(wheels: dict[Version, Wheel]) -> Version | None:
    """Yanked releases don't count, nor do builds such as `0.20.0rc1` and `0.20.0+cpu`."""
    versions = (each.version for each in wheels.values() if not each.is_yanked)
    return max((each for each in versions if not is_build(each)), default=None)


def module_files(archive: zipfile.ZipFile, progress: Progress, label: str) -> Files:
    members = [each for each in archive.infolist() if is_module_file(each.filename)]
    members.sort(key=lambda each: each.header_offset)
    return {
        each.filename: b"" if each.filename.endswith(COMPILED) else archive.read(each)
        for each in progress(members, len(members), label)
    }


def _as_wheel(package: pypi_simple.DistributionPackage) -> Wheel | None:
    try:
        project, version, build_tag, _ = parse_wheel_filename(package.filename)
    except ValueError:
        return None
    if project != "vllm":
        return None
    return Wheel(
        filename=package.filename,
        version=version,
        build_tag=build_tag,
        is_yanked=package.is_yanked,
        upload_time=package.upload_time,
        requires_python=package.requires_python,
        sha256=package.digests.get("sha256"),
        url=package.url,
    )


def _download(response: requests.Response, file: IO[bytes], listed_sha256: str | None) -> None:
    digest = hashlib.sha256()
    for chunk in response.iter_content(_READ_AHEAD_BYTES):
        digest.update(chunk)
        file.write(chunk)
    if listed_sha256 and digest.hexdigest() != listed_sha256.lower():
        raise FetchError("its sha256 differs from the one that the package index lists")
