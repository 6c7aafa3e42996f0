"""Which package index the user installs from, and how to reach it, by pip's and uv's settings."""

import contextlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote, urlsplit

# pip has no public reader, and `pip config list` doesn't tell which of its files wins.
from pip._internal.configuration import Configuration
from pip._internal.exceptions import ConfigurationError

from ...model.facts import IndexDataError
from . import uv_settings

PYPI = "https://pypi.org/simple/"
_RETRIES = 5
_TIMEOUT_SECONDS = 60.0

Number = TypeVar("Number", int, float)


@dataclass(frozen=True, kw_only=True)
class IndexAddress:
    label: str
    """What messages call the index. Any part of a URL may be a secret, so they show none."""
    url: str = field(repr=False)
    """Without the user name and password."""
    user: str | None = field(repr=False)
    password: str | None = field(repr=False)

    @property
    def is_a_folder(self) -> bool:
        return self.url.startswith("file:")


@dataclass(frozen=True, kw_only=True)
class Settings:
    index: IndexAddress
    certificates: str | None
    client_certificate: str | None
    trusted_hosts: list[str]
    proxy: str | None = field(repr=False)
    retries: int
    timeout: float
    offline_by: str | None
    """The setting that forbids the network."""


def read_settings(index_url: str | None) -> Settings:
    pip = _Pip()
    no_index_by = "pip's settings" if pip.is_on("no-index") else uv_settings.no_index_by()
    if no_index_by:
        raise IndexDataError(
            f"`no-index` in {no_index_by} forbids a package index, so nothing is fetched. "
            "Turn it off for this command. `index add` also takes a wheel's path."
        )
    return Settings(
        index=_chosen_index(index_url, pip),
        certificates=pip.path("cert"),
        client_certificate=pip.path("client-cert") or os.getenv("SSL_CLIENT_CERT") or None,
        trusted_hosts=[
            *(pip.text("trusted-host") or "").lower().split(),
            *uv_settings.insecure_hosts(),
        ],
        proxy=pip.text("proxy"),
        retries=pip.number("retries", default=_RETRIES),
        timeout=pip.number("timeout", "default-timeout", default=_TIMEOUT_SECONDS),
        offline_by=uv_settings.offline_by(),
    )


class _Pip:
    """The options that `pip install` would run with."""

    def __init__(self) -> None:
        self._configuration = Configuration(isolated=False)
        try:
            self._configuration.load()
        except ConfigurationError:  # its text quotes the faulty line
            raise IndexDataError(
                "Can't read pip's settings. `pip config list` shows where they are malformed."
            ) from None

    def text(self, *spellings: str) -> str | None:
        for section in (":env:", "install", "global"):
            for name in spellings:
                with contextlib.suppress(ConfigurationError):
                    if value := self._configuration.get_value(f"{section}.{name}"):
                        return str(value)
        return None

    def is_on(self, name: str) -> bool:
        return (self.text(name) or "").lower() in uv_settings.TRUE

    def path(self, name: str) -> str | None:
        if (text := self.text(name)) is None:
            return None
        path = os.path.expanduser(text)
        if not os.path.exists(path):
            raise IndexDataError(f"pip's setting `{name}` names a file that doesn't exist.")
        return path

    def number(self, *spellings: str, default: Number) -> Number:
        try:
            return type(default)(self.text(*spellings) or default)
        except ValueError:
            raise IndexDataError(f"pip's setting `{spellings[0]}` is not a number.") from None


def _chosen_index(given: str | None, pip: _Pip) -> IndexAddress:
    if given:
        return _address(given, "--index-url")
    if uv := uv_settings.index_in_environment():
        return _address(uv.url, uv.origin, uv.name)
    if url := pip.text("index-url", "pypi-url"):
        return _address(url, "pip's settings")
    if uv := uv_settings.index_in_files():
        return _address(uv.url, uv.origin, uv.name)
    return IndexAddress(label="PyPI", url=PYPI, user=None, password=None)


def _address(url: str, origin: str, uv_name: str | None = None) -> IndexAddress:
    label = f"the package index from {origin}"
    if folder := _folder_url(url):
        return IndexAddress(label=label, url=folder, user=None, password=None)
    if not _is_well_formed(url):
        raise IndexDataError(
            f"The index URL from {origin} is not a well-formed http or https URL, nor a "
            "folder. Special characters in a user name or password must be percent-encoded."
        )
    parts = urlsplit(url.strip())
    user = parts.username and unquote(parts.username)
    password = parts.password and unquote(parts.password)
    if uv_name is not None and not (user or password):
        prefix = f"UV_INDEX_{re.sub('[^A-Z0-9]', '_', uv_name.upper())}"
        user, password = os.getenv(f"{prefix}_USERNAME"), os.getenv(f"{prefix}_PASSWORD")
    return IndexAddress(
        label=label,
        url=parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl(),
        user=user,
        password=password,
    )


def _folder_url(url: str) -> str | None:
    if url.startswith(("file:///", "file://localhost/")):
        return url
    path = os.path.expanduser(url)
    return Path(path).absolute().as_uri() if os.path.isdir(path) else None


def _is_well_formed(url: str) -> bool:
    try:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            return False
    except ValueError:
        return False
    # In `https://to/ken@host`, the start of the token would be looked up as the host.
    return "." in parts.hostname or "@" not in parts.path + parts.query + parts.fragment
