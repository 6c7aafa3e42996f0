"""Find a wheel of vLLM on the user's package index, and read its Python files."""

import contextlib
import datetime
import hashlib
import io
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pypi_simple
import requests
import smart_open
from packaging.utils import BuildTag, parse_wheel_filename
from packaging.version import Version

from ....base.feedback import Progress
from ...model.facts import IndexDataError
from ..builds import is_build
from ..failures import FetchError, failing_as
from ..files import Files, module_files
from .network import CAUSES, open_session
from .settings import read_settings

_READ_AHEAD_BYTES = 1 << 18
_AS_STORED = {"Accept-Encoding": "identity"}


@dataclass(frozen=True, kw_only=True)
class Wheel:
    filename: str
    version: Version
    build_tag: BuildTag
    is_yanked: bool
    yanked_reason: str | None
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
        with failing_as(f"Can't list vLLM's releases on {self._address.label}", CAUSES):
            packages = self._page().packages
        wheels = sorted(filter(None, map(_as_wheel, packages)), key=Wheel.preference)
        return {each.version: each for each in wheels}

    def _page(self) -> pypi_simple.ProjectPage:
        if not self._address.is_a_folder:
            return _Client(self._address.url, session=self._session).get_project_page("vllm")
        page = _path_of(self._address.url) / "vllm/index.html"
        if not page.is_file():
            raise FetchError("the folder has no vllm/index.html")
        return pypi_simple.ProjectPage.from_html("vllm", page.read_bytes(), page.as_uri())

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
        """For files that are only read: a range of a wheel has no hash to check."""
        return self._read(wheel, self._open(wheel), progress)

    def read_checked(self, wheel: Wheel, sha256: str | None, progress: Progress) -> Files:
        """For files that will be run. The wheel must have this hash, and the one that is listed."""
        if not (sha256 or wheel.sha256):
            raise IndexDataError(
                f"On {self._address.label}, {wheel.filename} has no sha256 to check it by. "
                "Give the one that its publisher lists with --sha256."
            )
        return self._read(wheel, self._open_whole(wheel, sha256), progress)

    def _read(
        self,
        wheel: Wheel,
        opening: contextlib.AbstractContextManager[IO[bytes]],
        progress: Progress,
    ) -> Files:
        with (
            failing_as(f"Can't read {wheel.filename}", CAUSES),
            opening as file,
            zipfile.ZipFile(file) as archive,
        ):
            return module_files(archive, progress, "Downloading")

    @contextlib.contextmanager
    def _open(self, wheel: Wheel) -> Iterator[IO[bytes]]:
        if self._is_on_disk(wheel):
            with self._open_whole(wheel, None) as whole:
                yield whole
            return
        # A wheel is hundreds of MB of compiled kernels. Seeking skips them, by range requests.
        first_byte = {"Range": "bytes=0-0", **_AS_STORED}
        with self._session.get(wheel.url, headers=first_byte, stream=True) as response:
            if response.status_code != requests.codes.partial_content:
                with _downloaded(response) as whole:
                    _check(whole, wheel.sha256, None)
                    yield whole
                return
        options = {"session": self._session}
        with smart_open.open(
            wheel.url, "rb", compression="disable", transport_params=options
        ) as remote:
            yield io.BufferedReader(remote, _READ_AHEAD_BYTES)  # type: ignore[type-var]

    @contextlib.contextmanager
    def _open_whole(self, wheel: Wheel, sha256: str | None) -> Iterator[IO[bytes]]:
        with contextlib.ExitStack() as stack:
            whole: IO[bytes]
            if self._is_on_disk(wheel):
                whole = stack.enter_context(_path_of(wheel.url).open("rb"))
            else:
                response = self._session.get(wheel.url, headers=_AS_STORED, stream=True)
                whole = stack.enter_context(_downloaded(stack.enter_context(response)))
            _check(whole, wheel.sha256, sha256)
            yield whole

    def _is_on_disk(self, wheel: Wheel) -> bool:
        """Only a folder's page may link to a file, and never a server's."""
        return self._address.is_a_folder and urlsplit(wheel.url).scheme == "file"


def newest_release(wheels: dict[Version, Wheel]) -> Version | None:
    """Yanked releases don't count, nor do builds such as `0.20.0rc1` and `0.20.0+cpu`."""
    versions = (each.version for each in wheels.values() if not each.is_yanked)
    return max((each for each in versions if not is_build(each)), default=None)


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
        yanked_reason=package.yanked_reason,
        upload_time=package.upload_time,
        requires_python=package.requires_python,
        sha256=package.digests.get("sha256"),
        url=package.url,
    )


def _path_of(url: str) -> Path:
    return Path(url2pathname(urlsplit(url).path))


@contextlib.contextmanager
def _downloaded(response: requests.Response) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        file.writelines(response.iter_content(_READ_AHEAD_BYTES))
        yield file


def _check(file: IO[bytes], listed: str | None, given: str | None) -> None:
    file.seek(0)
    digest = hashlib.sha256()
    while chunk := file.read(_READ_AHEAD_BYTES):
        digest.update(chunk)
    if listed and digest.hexdigest() != listed.lower():
        raise FetchError("its sha256 differs from the one that the package index lists")
    if given and digest.hexdigest() != given.lower():
        raise FetchError("its sha256 differs from the one that --sha256 gives")
