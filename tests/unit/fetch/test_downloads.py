"""Which wheel is read, and what a bad connection or a bad file does."""

import hashlib
import json
import ssl

import pytest
import trustme
from loopback import NAME, PAGE, Answer, fails_with, wheel_of

from vllm_compat._tools.index.fetch.download.wheels import PackageIndex, newest_release


def added_parameters(command):
    assert command("index", "add", "2.0").status == 0
    [symbol] = command("history", "vllm.b:f", "--format", "json").json["symbols"]
    return symbol["events"][-1]["parameters"]


@pytest.mark.parametrize("status", [429, 503, 0])
@pytest.mark.parametrize("has_ranges", [True, False])
def test_each_request_is_retried(command, server, status, has_ranges):
    server.has_ranges = has_ranges
    server.publish(NAME, wheel_of(kernel_bytes=1 << 20))
    server.intercept = lambda _: Answer(status, {}) if len(server.requests) % 2 else None
    assert added_parameters(command) == ["x"]
    assert server.requests[::2] == server.requests[1::2]


@pytest.mark.parametrize(("asked", "waited"), [(7, 7), (86400, 60)])
def test_retry_after_is_followed_up_to_a_minute(command, server, waits, asked, waited):
    busy = Answer(429, {"Retry-After": asked})
    server.intercept = lambda _: busy if len(server.requests) == 1 else None
    assert command("index", "add", "2.0").status == 0
    assert waits == [waited]


def test_a_range_that_keeps_failing_is_reported_by_its_status(command, server, monkeypatch):
    monkeypatch.setenv("PIP_RETRIES", "2")
    server.intercept = lambda each: None if each.range in (None, "bytes=0-0") else Answer(503, {})
    fails_with(command("index", "add", "2.0"), f"Can't read {NAME}: HTTP status 503.")
    assert server.requests.count(server.requests[-1]) == 3


@pytest.mark.parametrize(
    ("target", "answer", "cause"),
    [
        (PAGE, Answer(404, {}), "from pip's settings: HTTP status 404, not found"),
        (PAGE, Answer(200, {"Content-Type": "image/png"}), "not a package index's page"),
        (PAGE, Answer(200, {"Content-Type": "text/html"}), "no wheel of vLLM 2.0."),
        (PAGE, Answer(302, {"Location": PAGE}), "too many redirects"),
        (NAME, Answer(200, {"Content-Length": 1000}, b"cut short"), "the connection broke"),
    ],
)
def test_a_failure_names_its_cause(command, server, cache, target, answer, cause):
    server.intercept = lambda request: answer if target in request.target else None
    fails_with(command("index", "add", "2.0"), cause)
    assert not cache.exists()


@pytest.mark.parametrize(
    ("worse", "attributes", "better"),
    [
        ("2.0-cp38-abi3-linux_x86_64", "data-yanked", "2.0-1-cp38-abi3-linux_x86_64"),
        ("2.0-2-cp38-abi3-linux_x86_64", 'data-yanked="bad"', "2.0-1-cp38-abi3-linux_x86_64"),
        ("2.0-cp38-abi3-linux_x86_64", "data-yanked", "2.0-cp38-abi3-linux_aarch64"),
        ("2.0-cp38-abi3-linux_x86_64", "", "2.0-1-cp38-abi3-linux_x86_64"),
        ("2.0-9-cp38-abi3-linux_x86_64", "", "2.0-10-cp38-abi3-linux_x86_64"),
        ("2.0-cp39-abi3-linux_aarch64", "", "2.0-cp38-abi3-linux_x86_64"),
        ("2.0+cpu-cp38-abi3-linux_x86_64", "", "2.0-cp38-abi3-linux_aarch64"),
        ("malformed", "", "2.0-cp38-abi3-linux_x86_64"),
    ],
)
def test_the_better_wheel_is_read(command, server, worse, attributes, better):
    server.links.clear()
    server.publish(f"vllm-{better}.whl", wheel_of("def f(x, better): ..."))
    server.publish(f"vllm-{worse}.whl", wheel_of(), attributes=attributes)
    server.publish("vllm_other-2.0-99-cp38-abi3-linux_x86_64.whl", wheel_of())
    assert added_parameters(command) == ["x", "better"]


def test_a_yanked_release_is_read_by_name_but_is_not_the_newest(command, server):
    server.publish(NAME, wheel_of(), attributes="data-yanked")
    for version in ("1.5", "1.5.post1", "1.6+cpu", "3.0rc1"):
        server.publish(NAME.replace("2.0", version), b"")
    assert str(newest_release(PackageIndex().wheels())) == "1.5"
    assert added_parameters(command) == ["x"]


@pytest.mark.parametrize(
    ("attributes", "reason", "told"),
    [
        ("", None, "vllm-compat/index.\n"),
        ("data-yanked", "", "The reason: none is given.\n"),
        ('data-yanked="bad\x1b[2J"', "bad\x1b[2J", "The reason: bad\\x1b[2J\n"),
    ],
)
def test_a_yanked_release_is_told_with_its_reason(command, server, attributes, reason, told):
    server.publish(NAME, wheel_of(), attributes=attributes)
    assert command("index", "add", "2.0").out.endswith(told)
    assert command("index", "add", "2.0", "--format", "json").json["yanked"] == reason


def test_a_whole_download_must_have_the_listed_sha256(command, server, cache):
    server.has_ranges = False
    href = f"/{NAME}#sha256={hashlib.sha256(wheel_of()).hexdigest()}"
    server.publish(NAME, wheel_of("def f(x, swapped): ..."), href=href)
    fails_with(command("index", "add", "2.0"), "its sha256 differs")
    assert not cache.exists()
    server.publish(NAME, wheel_of(), href=href)
    assert added_parameters(command) == ["x"]


def test_a_json_page_gives_the_hash_and_the_day(command, server):
    def page(sha256):
        file = {"filename": NAME, "url": f"/{NAME}", "hashes": {"sha256": sha256}}
        files = [{**file, "upload-time": "2026-01-02T03:04:05Z"}]
        body = json.dumps({"meta": {"api-version": "1.0"}, "name": "vllm", "files": files})
        answer = Answer(200, {"Content-Type": "application/vnd.pypi.simple.v1+json"}, body.encode())
        return lambda request: answer if request.target == PAGE else None

    server.has_ranges, server.intercept = False, page("0" * 64)
    fails_with(command("index", "add", "2.0"), "its sha256 differs")
    server.intercept = page(hashlib.sha256(server.wheels[NAME]).hexdigest().upper())
    assert command("index", "add", "2.0").status == 0
    assert "2.0       2026-01-02  cache" in command("index", "list").out


@pytest.mark.filterwarnings("ignore:Unverified HTTPS request")
@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("PIP_CERT", "~/own.pem"),
        ("PIP_TRUSTED_HOST", "{host}"),
        ("SSL_CERT_FILE", "{home}/own.pem"),
        ("SSL_CERT_DIR", "{home}/absent:{home}"),
        ("UV_INSECURE_HOST", "other.test https://{host}/"),
    ],
)
def test_the_installers_settings_make_a_certificate_trusted(
    command, server, start_server, home, monkeypatch, waits, variable, value
):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(home / "own.pem")
    trustme.CA().cert_pem.write_to_path(home / "other.pem")
    host = start_server(tls).host
    monkeypatch.setenv("PIP_INDEX_URL", f"https://{host}/simple")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(home / "other.pem"))
    fails_with(command("index", "add", "2.0"), "its certificate isn't trusted")
    assert not waits
    (home / "notes.txt").write_text("no certificate")
    monkeypatch.setenv(variable, value.format(home=home, host=host))
    assert command("index", "add", "2.0").status == 0


def test_pips_proxy_is_used(command, server, start_server, monkeypatch):
    proxy = start_server()
    monkeypatch.setenv("PIP_PROXY", f"http://{proxy.host}")
    assert command("index", "add", "2.0").status == 0
    assert (proxy.requests[0].target, server.requests) == (f"{server.url}/vllm/", [])
