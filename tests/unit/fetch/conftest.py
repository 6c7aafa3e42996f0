import contextlib
import os
import socket
import sys
import threading
import time
import types

import pytest
import urllib3.util.retry
from loopback import NAME, Server, wheel_of
from pip._internal.utils import appdirs

from vllm_compat._tools.index.fetch.download import uv_settings


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty home and working folder, with none of this machine's settings."""
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_", "XDG_CONFIG", "SSL_")) or name.lower().endswith(
            "_proxy"
        ):
            monkeypatch.delenv(name)
    monkeypatch.delenv("NETRC", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "xdg"))
    monkeypatch.setattr(appdirs, "site_config_dirs", lambda name: [str(tmp_path / "xdg" / name)])
    monkeypatch.setattr(uv_settings, "_SYSTEM_FOLDER", str(tmp_path / "etc"))
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "venv"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(autouse=True)
def own_ports(monkeypatch):
    """Any address but those of the test's own servers fails here, before it is looked up."""
    ports, look_up = set(), socket.getaddrinfo

    def look_up_own(host, port, *more, **options):
        if host != "127.0.0.1" or port not in ports:
            raise socket.gaierror(f"{host}:{port} is not a server of this test")
        return look_up(host, port, *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up_own)
    return ports


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that retries would have slept."""
    seconds = []
    clock = types.SimpleNamespace(sleep=seconds.append, time=time.time)
    monkeypatch.setattr(urllib3.util.retry, "time", clock)
    return seconds


@pytest.fixture
def start_server(own_ports):
    with contextlib.ExitStack() as stack:

        def start(tls=None):
            server = stack.enter_context(Server())
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.publish(NAME, wheel_of())
            own_ports.add(server.server_port)
            threading.Thread(target=server.serve_forever, args=[0.005]).start()
            stack.callback(server.shutdown)
            return server

        yield start


@pytest.fixture
def server(start_server, monkeypatch, small_package_data):
    """The index that pip's settings name. It has release 2.0, and the package has 1.0."""
    server = start_server()
    monkeypatch.setenv("PIP_INDEX_URL", server.url)
    return server
