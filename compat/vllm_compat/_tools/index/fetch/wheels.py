"""Find a release's wheel on the user's package index, and read its Python files."""

import configparser
import contextlib
import io
import os
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import pypi_simple
import requests
import smart_open
import urllib3
from packaging.version import Version

from ..extract.release import COMPILED
from ..facts import IndexDataError
from .files import Files, Progress, is_module_file

_TIMEOUT_SECONDS = 60
_READ_AHEAD_BYTES = 1 << 18
_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]*@")
_INDEX_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL")


def _pip_setting(name: str) -> str | None:
    user = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    folders = ["/etc/xdg/pip", "/etc", f"{Path.home()}/.pip", f"{user}/pip", sys.prefix]
    paths = [*(f"{folder}/pip.conf" for folder in folders), os.getenv("PIP_CONFIG_FILE", "")]
    settings = configparser.RawConfigParser()
    try:
        settings.read(paths, encoding="utf-8-sig")
    except (configparser.Error, UnicodeError) as error:
        raise IndexDataError(f"Can't read pip's settings: {_one_line(error)}") from None
    found = (settings.get(section, name, fallback=None) for section in ("install", "global"))
    return next(filter(None, found), None)


class PackageIndex:
    def __init__(self, url: str | None = None) -> None:
        chosen = next(filter(None, [url, *map(os.getenv, _INDEX_VARIABLES)]), None)
        self.url = chosen or _pip_setting("index-url") or pypi_simple.PYPI_SIMPLE_ENDPOINT
        self.session = requests.Session()
        self.session.verify = os.getenv("PIP_CERT") or _pip_setting("cert") or True

    def wheels(self) -> dict[Version, pypi_simple.DistributionPackage]:
        """One wheel for each of vLLM's versions: the x86-64 one, where there is a choice."""
        client = pypi_simple.PyPISimple(self.url, session=self.session)
        with _failing_as(f"Can't list vLLM's releases at {self.url}"):
            packages = client.get_project_page("vllm", timeout=_TIMEOUT_SECONDS).packages
            wheels = [each for each in packages if each.package_type == "wheel" and each.version]
            wheels.sort(key=lambda each: ("x86_64" in each.filename, each.filename))
            return {Version(str(each.version)): each for each in wheels}

    def wheel(self, release: Version) -> pypi_simple.DistributionPackage:
        wheels = self.wheels()
        if release not in wheels:
            newest = f" The newest is {max(wheels)}." if wheels else ""
            raise IndexDataError(_one_line(f"{self.url} has no wheel of vLLM {release}.{newest}"))
        return wheels[release]

    def read(self, wheel: pypi_simple.DistributionPackage, progress: Progress) -> Files:
        with _failing_as(f"Can't read {wheel.filename}"), self._open(wheel.url) as file:
            return _module_files(file, progress)

    @contextlib.contextmanager
    def _open(self, url: str) -> Iterator[IO[bytes]]:
        # A wheel is hundreds of MB of compiled kernels. Seeking skips them, by range requests.
        options = {"session": self.session, "timeout": _TIMEOUT_SECONDS}
        with self.session.get(
            url, headers={"Range": "bytes=0-0"}, stream=True, timeout=_TIMEOUT_SECONDS
        ) as probe:
            probe.raise_for_status()
        with smart_open.open(url, "rb", compression="disable", transport_params=options) as remote:
            if probe.status_code == requests.codes.partial_content:
                yield io.BufferedReader(remote, _READ_AHEAD_BYTES)  # type: ignore[type-var]
            else:
                with tempfile.TemporaryFile() as whole:
                    shutil.copyfileobj(remote, whole)
                    yield whole


def _module_files(file: IO[bytes], progress: Progress) -> Files:
    with zipfile.ZipFile(file) as archive:
        members = [each for each in archive.infolist() if is_module_file(each.filename)]
        members.sort(key=lambda each: each.header_offset)
        return {
            each.filename: b"" if each.filename.endswith(COMPILED) else archive.read(each)
            for each in progress(members, len(members), "Downloading")
        }


@contextlib.contextmanager
def _failing_as(problem: str) -> Iterator[None]:
    try:
        yield
    except (requests.ConnectionError, requests.Timeout) as error:
        is_certificate = isinstance(error, requests.exceptions.SSLError)
        cause = "its certificate isn't trusted" if is_certificate else "no connection"
        raise IndexDataError(_one_line(f"{problem}: {cause}.")) from None
    except (
        OSError,
        EOFError,
        ValueError,
        zipfile.BadZipFile,
        zlib.error,
        urllib3.exceptions.HTTPError,
        pypi_simple.NoSuchProjectError,
        pypi_simple.UnsupportedRepoVersionError,
    ) as error:
        raise IndexDataError(_one_line(f"{problem}: {error}")) from None


def _one_line(message: object) -> str:
    return _CREDENTIALS.sub("", " ".join(str(message).split()))
