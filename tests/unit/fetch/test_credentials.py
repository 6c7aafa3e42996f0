"""A credential reaches the index's own host, and is never printed, logged or stored."""

import logging
import lzma
import traceback
from urllib.parse import quote

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from loopback import NAME, PAGE, Answer, basic, fails_with, wheel_of

from vllm_compat._core.errors import CompatError
from vllm_compat._tools.base.feedback import silently
from vllm_compat._tools.index.fetch.adding import add_release
from vllm_compat._tools.index.fetch.download.network import is_same_host

SECRET = "s3cr3t"
URLS = [
    "http://me:{token}@{host}/simple",
    "http://me@example.test:{token}@{host}/simple",
    "http://{token}@{host}/simple",
    "http://{token}:@{host}/simple",
    "http://{host}/simple?token={token}",
    "http://{host}/simple#{token}",
    "http://{host}/{token}/simple",
    "http://me:{token}@{host}:port/simple",
    "http://me:{token}@[{host}/simple",
    "http://me:{token}",
    "http://{token}",
    "http:/me:{token}@{host}/simple",
    "me:{token}@{host}/simple",
    "{token}://{host}",
    "name=http://me:{token}@{host}/simple",
]
ANSWERS = [
    None,
    Answer(0, {}),
    *(Answer(status, {}) for status in (401, 404, 429, 503)),
    Answer(503, {"Retry-After": SECRET}),
    Answer(200, {"Content-Type": f"text/{SECRET}"}),
    Answer(200, {"Content-Type": "application/vnd.pypi.simple.v1+json"}, f'["{SECRET}"]'.encode()),
    Answer(200, {"Content-Length": 1000}, b"cut short"),
    Answer(206, {"Content-Range": SECRET}),
    Answer(302, {"Location": f"/elsewhere?signature={SECRET}"}),
    Answer(302, {"Location": f"http://me:{SECRET}@[broken/"}),
    Answer(302, {"Location": f"ftp://me:{SECRET}@127.0.0.1/"}),
]


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    form=st.sampled_from(URLS[:6]) | st.sampled_from(URLS),
    middle=st.text("@:/?#%[]\\ \t'\"=&é€", max_size=2),
    is_encoded=st.booleans(),
    answer=st.sampled_from(ANSWERS),
    good_requests=st.integers(0, 4),
)
def test_no_url_and_no_failure_shows_a_credential(
    server, cache, capsys, caplog, recwarn, form, middle, is_encoded, answer, good_requests
):
    token = SECRET + (quote(middle, safe="") if is_encoded else middle) + SECRET
    url = form.format(token=token, host=server.host)
    server.publish(NAME, wheel_of(), href=f"/{NAME}?signature={SECRET}")
    server.requests.clear()
    server.intercept = lambda _: answer if len(server.requests) > good_requests else None
    caplog.set_level(logging.DEBUG)
    try:
        path = add_release("2.0", index_url=url, into_source=False, progress=silently).path
        outcome = f"{path} {lzma.decompress(path.read_bytes())}"
    except CompatError as error:
        outcome = "".join(traceback.format_exception(error))
    warned = [str(each.message) for each in recwarn]
    assert SECRET not in "".join([outcome, caplog.text, *capsys.readouterr(), *warned])
    assert {each.name for each in cache.glob("*")} <= {"2.0.api.xz"}


@pytest.mark.parametrize(
    "arguments",
    [
        "index add 2.0 --index-ulr URL",
        "index add 2.0 --in=URL",
        "index add 2.0 --format URL",
        "index add 2.0 URL",
        "index add URL",
        "index add URL/vllm.whl",
        "index URL",
        "history f --vllm-source URL",
    ],
)
def test_a_misplaced_url_is_not_repeated(command, capsys, server, arguments):
    url = f"http://me:{SECRET}@{server.host}/simple"
    try:
        status, out, err = command(*arguments.replace("URL", url).split())
    except SystemExit as stop:
        status, (out, err) = stop.code, capsys.readouterr()
    assert status == 2
    assert "URL" in err.splitlines()[-1]
    assert SECRET not in out + err


def test_other_misuse_is_quoted(command, capsys):
    with pytest.raises(SystemExit):
        command("index", "list", "--all")
    assert "unrecognized arguments: --all" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("variable", "cause"), [("PIP_CONFIG_FILE", "pip's settings"), ("UV_CONFIG_FILE", "TOML")]
)
def test_malformed_settings_are_not_quoted(command, home, monkeypatch, variable, cause):
    (home / "settings").write_text(f"index-url = http://me:{SECRET}@127.0.0.1/simple")
    monkeypatch.setenv(variable, str(home / "settings"))
    assert SECRET not in fails_with(command("index", "add", "99.0"), cause)


def test_a_token_with_a_slash_is_not_taken_for_a_host(command, server):
    result = command("index", "add", "2.0", "--index-url", f"http://to/ken@{server.host}/simple")
    fails_with(result, "must be percent-encoded")


@pytest.mark.parametrize(
    ("written", "user", "password"),
    [
        ("me:pw", "me", "pw"),
        ("me@example.test:p:w", "me@example.test", "p:w"),
        ("me%40example.test:p%2Fw%25", "me@example.test", "p/w%"),
        ("token", "token", ""),
        (":token", "", "token"),
    ],
)
def test_absolute_links_to_the_index_get_its_credentials(command, server, written, user, password):
    server.authorization = basic(user, password)
    server.publish(NAME, wheel_of(), href=f"http://{server.host}/{NAME}")
    url = f"http://{written}@{server.host}/simple"
    assert command("index", "add", "2.0", "--index-url", url).status == 0
    fails_with(command("index", "add", "2.0"), "401, so the credentials are missing")


@pytest.mark.parametrize("by_redirect", [False, True])
def test_another_host_gets_no_credentials(command, server, start_server, by_redirect):
    other, server.authorization = start_server(), basic("me", "pw")
    elsewhere = f"http://{other.host}/{NAME}"
    if by_redirect:
        moved = Answer(302, {"Location": elsewhere})
        server.intercept = lambda request: moved if NAME in request.target else None
    else:
        server.publish(NAME, b"", href=elsewhere)
    url = f"http://me:pw@{server.host}/simple?token=t"
    assert command("index", "add", "2.0", "--index-url", url).status == 0
    assert server.requests[0].target == f"{PAGE}?token=t"
    assert {(each.target, each.authorization) for each in other.requests} == {(f"/{NAME}", None)}


def test_a_links_own_password_comes_first(command, server):
    server.publish(NAME, wheel_of(), href=f"http://link:own@{server.host}/{NAME}")
    command("index", "add", "2.0", "--index-url", f"http://me:pw@{server.host}/simple")
    page, *ranges = (each.authorization for each in server.requests)
    assert (page, set(ranges)) == (basic("me", "pw"), {basic("link", "own")})


@pytest.mark.parametrize(("written", "password"), [("", "kept"), ("me@", "kept"), ("me:pw@", "pw")])
def test_netrc_serves_where_the_url_has_no_password(command, server, home, written, password):
    (home / ".netrc").write_text("machine 127.0.0.1 login me password kept")
    server.authorization = basic("me", password)
    url = f"http://{written}{server.host}/simple"
    assert command("index", "add", "2.0", "--index-url", url).status == 0


@pytest.mark.parametrize(
    ("index", "url", "is_same"),
    [
        ("https://a.test/simple", "https://A.test:443/files", True),
        ("https://a.test:443/simple", "https://a.test/files", True),
        ("http://a.test/simple", "http://a.test:80/files", True),
        ("http://a.test/simple", "https://a.test/files", True),
        ("https://a.test/simple", "http://a.test/files", False),
        ("http://a.test/simple", "https://a.test:8443/files", False),
        ("https://a.test/simple", "https://a.test:8443/files", False),
        ("https://a.test/simple", "https://a.test:80/files", False),
        ("https://a.test/simple", "https://files.a.test/", False),
        ("https://a.test/simple", "https://a.test@b.test/", False),
    ],
)
def test_the_indexs_own_host(index, url, is_same):
    assert is_same_host(index, url) is is_same
