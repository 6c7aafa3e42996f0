"""A package index on loopback, and wheels for it."""

import base64
import io
import random
import socket
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from made_up import files_of

NAME = "vllm-2.0-cp38-abi3-manylinux1_x86_64.whl"
PAGE = "/simple/vllm/"


def wheel_of(source="def f(x): ...", *, kernel_bytes=0, version="2.0"):
    """A wheel whose module `vllm.b` has this source."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("vllm/a.py", "")
        archive.writestr("vllm/_C.abi3.so", random.Random(0).randbytes(kernel_bytes))
        for name, data in files_of({"b.py": source}).items():
            archive.writestr(name, data)
        metadata = f"Name: vllm\nVersion: {version}\nRequires-Python: >=3.10\n"
        archive.writestr(f"vllm-{version}.dist-info/METADATA", metadata)
    return file.getvalue()


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode("latin-1")).decode()


def fails_with(result, cause):
    lines = [line for line in result.err.splitlines() if not line.endswith("files...")]
    assert (result.status, len(lines)) == (2, 1)
    assert cause in lines[0]
    return lines[0]


class Request(NamedTuple):
    target: str
    authorization: str | None
    range: str | None


class Answer(NamedTuple):
    status: int
    headers: dict
    body: bytes = b""


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}/simple"
        self.wheels, self.links, self.requests = {}, {}, []
        self.has_ranges, self.authorization, self.sent = True, None, 0
        self.intercept = lambda request: None

    def publish(self, name, wheel, *, href=None, attributes=""):
        self.wheels[name] = wheel
        self.links[name] = f'<a href="{href or "/" + name}" {attributes}>{name}</a>'

    def answer(self, request):
        path = unquote(urlsplit(request.target).path)
        if self.authorization not in (None, request.authorization):
            return Answer(401, {})
        if path == PAGE:
            return Answer(200, {"Content-Type": "text/html"}, "".join(self.links.values()).encode())
        wheel = self.wheels.get(path[1:])
        if wheel is None:
            return Answer(404, {})
        if not (self.has_ranges and request.range):
            return Answer(200, {}, wheel)
        first, _, last = request.range.removeprefix("bytes=").partition("-")
        first, last = int(first), int(last or len(wheel) - 1)
        span = {"Content-Range": f"bytes {first}-{last}/{len(wheel)}"}
        return Answer(206, span, wheel[first : last + 1])


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        request = Request(self.path, self.headers["Authorization"], self.headers["Range"])
        server.requests.append(request)
        status, headers, body = server.intercept(request) or server.answer(request)
        if not status:  # hang up
            return
        # The reason repeats the request, as the errors of some servers do.
        self.send_response(status, f"{self.path} {request.authorization}")
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        # A small buffer, so that what is sent is close to what the client has read.
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 16)
        try:
            self.end_headers()
            for start in range(0, len(body), 1 << 16):
                server.sent += self.wfile.write(body[start : start + (1 << 16)])
        except OSError:
            pass

    def log_message(self, *arguments):
        pass
