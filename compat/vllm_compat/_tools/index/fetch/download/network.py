"""HTTP with the user's settings. The index's credentials go to its own host and nowhere else."""

import contextlib
import logging
import os
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pypi_simple
import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.auth import HTTPBasicAuth

from ..failures import FetchError, cause_of
from .settings import Settings

_PASSING_STATUSES = (429, 500, 502, 503, 504, 520, 527)
_BACKOFF_SECONDS = 0.25
_LONGEST_WAIT_SECONDS = 60
_DEFAULT_PORTS = {"http": 80, "https": 443}
CAUSES: dict[type[Exception], str] = {
    requests.exceptions.SSLError: "its certificate isn't trusted",
    requests.exceptions.ProxyError: "no connection through the proxy",
    requests.ConnectionError: "no connection",
    requests.Timeout: "no connection",
    requests.TooManyRedirects: "too many redirects",
    requests.exceptions.ChunkedEncodingError: "the connection broke",
    urllib3.exceptions.ProtocolError: "the connection broke",
    urllib3.exceptions.TimeoutError: "the connection broke",
    pypi_simple.UnsupportedContentTypeError: "the answer is not a package index's page",
    pypi_simple.UnsupportedRepoVersionError: "its API version is too new",
}


def open_session(settings: Settings) -> requests.Session:
    for library in ("urllib3", "smart_open"):  # they log URLs
        logging.getLogger(library).setLevel(logging.CRITICAL + 1)
    session = requests.Session()
    adapter = _Adapter(settings)
    session.mount("http://", adapter)
    session.mount("https://", adapter)
    return session


def _system_trust() -> ssl.SSLContext:
    """The system's authorities, or SSL_CERT_FILE's and SSL_CERT_DIR's. requests adds its own."""
    context = urllib3.util.create_urllib3_context()
    context.load_default_certs()
    # OpenSSL finds only the files of a folder that are named by their hash, and uv reads them all.
    for folder in filter(None, os.getenv("SSL_CERT_DIR", "").split(os.pathsep)):
        for path in Path(folder).glob("*"):
            with contextlib.suppress(OSError):  # it is no certificate
                context.load_verify_locations(path)
    return context


class _Retry(urllib3.Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        return min(super().parse_retry_after(retry_after), _LONGEST_WAIT_SECONDS)


class _Adapter(HTTPAdapter):
    """Every request passes here: each redirect, and each range of a wheel."""

    def __init__(self, settings: Settings) -> None:
        retry = _Retry(
            total=settings.retries,
            other=0,  # such as a bad certificate
            status_forcelist=_PASSING_STATUSES,
            backoff_factor=_BACKOFF_SECONDS,
            raise_on_status=False,
        )
        self._settings, self._trust = settings, _system_trust()
        super().__init__(max_retries=retry)
        self._unverified = HTTPAdapter(max_retries=retry)

    def init_poolmanager(self, *arguments: Any, **options: Any) -> None:
        super().init_poolmanager(*arguments, ssl_context=self._trust, **options)

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        return super().proxy_manager_for(proxy, ssl_context=self._trust, **options)

    def send(  # type: ignore[override]  # requests passes the options by keyword
        self, request: requests.PreparedRequest, **options: Any
    ) -> requests.Response:
        if self._settings.offline_by:
            raise FetchError(f"{self._settings.offline_by} forbids the network")
        options.update(self._options_for(str(request.url)))
        send = self._unverified.send if options.get("verify") is False else super().send
        try:
            response = send(self._authorised(request), **options)
        except requests.RequestException as error:
            raise FetchError(cause_of(error, CAUSES)) from None
        if not response.ok:
            response.close()
            raise FetchError(_describe_status(response.status_code))
        return response

    def _options_for(self, url: str) -> dict[str, Any]:
        settings, target = self._settings, urlsplit(url)
        options: dict[str, Any] = {"timeout": settings.timeout, "cert": settings.client_certificate}
        if {target.hostname, f"{target.hostname}:{target.port}"} & set(settings.trusted_hosts):
            options["verify"] = False
        elif settings.certificates:
            options["verify"] = settings.certificates
        if settings.proxy:
            options["proxies"] = {"all": settings.proxy}
        return options

    def _authorised(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """In pip's order: a link's own password, the index's, netrc's, then a lone token."""
        index, url = self._settings.index, str(request.url)
        if not (index.user or index.password) or not is_same_host(index.url, url):
            return request
        has_its_own = urlsplit(url).password is not None or index.password is None
        if has_its_own and "Authorization" in request.headers:
            return request
        copy = request.copy()  # a redirect is built from the original
        HTTPBasicAuth(index.user or "", index.password or "")(copy)
        return copy


def is_same_host(index_url: str, url: str) -> bool:
    """The same host and port. The scheme may change only from http to https."""
    index, target = urlsplit(index_url), urlsplit(url)
    if index.hostname != target.hostname:
        return False
    if index.scheme != target.scheme:
        return target.scheme == "https" and index.port == target.port
    default = _DEFAULT_PORTS[index.scheme]
    return (index.port or default) == (target.port or default)


def _describe_status(status: int) -> str:
    if status in (requests.codes.unauthorized, requests.codes.forbidden):
        return f"HTTP status {status}, so the credentials are missing or were refused"
    if status == requests.codes.not_found:
        return f"HTTP status {status}, not found"
    return f"HTTP status {status}"
