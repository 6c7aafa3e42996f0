"""The index that pip's and uv's settings name."""

import contextlib
import os
from pathlib import Path

import pytest
from loopback import NAME, basic, fails_with, wheel_of
from pip._internal.commands import create_command

from vllm_compat._tools.index.fetch.download.settings import read_settings
from vllm_compat._tools.index.model.facts import IndexDataError

PIP_USER, PIP_SYSTEM, PIP_SITE = ".config/pip/pip.conf", "xdg/pip/pip.conf", "venv/pip.conf"
UV_USER = ".config/uv/uv.toml"
RIGHT, WRONG, PYPI = (
    "https://right.test/simple",
    "https://wrong.test/simple",
    "https://pypi.org/simple",
)


def pip_conf(url, section="global", key="index-url"):
    return f"[{section}]\n{key} = {url}\n"


def uv_index(url, table="index", default="true"):
    return f'[[{table}]]\nurl = "{url}"\ndefault = {default}\n'


def uv_url(url):
    return f'index-url = "{url}"\n'


@pytest.fixture
def chosen(home, monkeypatch):
    """Set variables, whose names are in capitals, and write files. Then read the index's URL."""

    def choose(setup, given=None):
        (home / "project/inner").mkdir(parents=True)
        monkeypatch.chdir(home / "project/inner")
        for name, text in setup.items():
            if name.isupper():
                monkeypatch.setenv(name, text.replace("~", str(home)))
            else:
                (home / name).parent.mkdir(parents=True, exist_ok=True)
                (home / name).write_text(text)
        return read_settings(given).index.url.rstrip("/")

    return choose


@pytest.mark.parametrize(
    ("setup", "url"),
    [
        ({}, PYPI),
        ({PIP_USER: pip_conf(RIGHT, key="index_url")}, RIGHT),
        ({PIP_USER: pip_conf(RIGHT), PIP_SYSTEM: pip_conf(WRONG)}, RIGHT),
        ({PIP_USER: pip_conf(WRONG), PIP_SITE: pip_conf(RIGHT)}, RIGHT),
        ({PIP_USER: pip_conf(WRONG), PIP_SYSTEM: pip_conf(RIGHT, "install")}, RIGHT),
        ({PIP_USER: pip_conf(WRONG, "download")}, PYPI),
        ({PIP_USER: pip_conf(WRONG, "install"), "PIP_INDEX_URL": RIGHT}, RIGHT),
        ({PIP_USER: pip_conf(RIGHT), "PIP_INDEX_URL": ""}, RIGHT),
        ({PIP_SITE: pip_conf(WRONG), "PIP_CONFIG_FILE": os.devnull}, PYPI),
        ({PIP_USER: pip_conf(WRONG), "own.conf": "", "PIP_CONFIG_FILE": "~/own.conf"}, PYPI),
        ({"PIP_PYPI_URL": RIGHT}, RIGHT),
    ],
)
def test_the_index_is_the_one_that_pip_install_takes(chosen, setup, url):
    assert chosen(setup) == url
    options, _ = create_command("install").parse_args([])
    assert options.index_url == url


UV_CASES = [
    ({"UV_DEFAULT_INDEX": f"own={RIGHT}", "UV_INDEX_URL": WRONG}, RIGHT),
    ({"UV_DEFAULT_INDEX": f"{RIGHT}?a=b"}, f"{RIGHT}?a=b"),
    ({"UV_INDEX_URL": RIGHT, UV_USER: uv_url(WRONG)}, RIGHT),
    ({"project/uv.toml": uv_index(RIGHT), UV_USER: uv_index(WRONG)}, RIGHT),
    ({"project/uv.toml": uv_url(WRONG), UV_USER: uv_index(RIGHT)}, RIGHT),
    ({"project/uv.toml": uv_url(WRONG), UV_USER: "[pip]\n" + uv_url(RIGHT)}, RIGHT),
    ({"project/uv.toml": uv_url(RIGHT), "project/inner/pyproject.toml": ""}, RIGHT),
    ({"project/uv.toml": "", "project/pyproject.toml": uv_index(WRONG, "tool.uv.index")}, PYPI),
    ({"project/uv.toml": uv_url(RIGHT), "project/inner/pyproject.toml": "[broken"}, RIGHT),
    ({"project/pyproject.toml": uv_index(RIGHT, "tool.uv.index")}, RIGHT),
    ({UV_USER: uv_url(RIGHT), "xdg/uv/uv.toml": uv_url(WRONG)}, RIGHT),
    ({"xdg/uv/uv.toml": uv_url(RIGHT), "etc/uv/uv.toml": uv_index(WRONG)}, RIGHT),
    ({UV_USER: uv_index(WRONG), "UV_NO_CONFIG": "1"}, PYPI),
    ({UV_USER: uv_index(WRONG), "own.toml": uv_url(RIGHT), "UV_CONFIG_FILE": "~/own.toml"}, RIGHT),
    ({UV_USER: uv_index(WRONG, default="false")}, PYPI),
]


@pytest.mark.parametrize(("setup", "url"), UV_CASES)
def test_the_index_is_uvs_default(chosen, setup, url):
    assert chosen(setup) == url


@pytest.mark.parametrize(
    ("setup", "given"),
    [
        ({"UV_DEFAULT_INDEX": WRONG}, RIGHT),
        ({"UV_INDEX_URL": RIGHT, "PIP_INDEX_URL": WRONG}, None),
        ({PIP_USER: pip_conf(RIGHT), UV_USER: uv_index(WRONG)}, None),
    ],
)
def test_the_order_among_the_option_uv_and_pip(chosen, setup, given):
    assert chosen(setup, given) == RIGHT


@pytest.mark.parametrize(
    ("setup", "cause"),
    [
        ({"PIP_DEFAULT_TIMEOUT": "long"}, "`timeout` is not a number"),
        ({"PIP_CLIENT_CERT": "~/absent.pem"}, "`client-cert` names a file that doesn't exist"),
        (
            {"PIP_INDEX_URL": "ftp://127.0.0.1/wheels"},
            "from pip's settings is not a well-formed http",
        ),
        ({"UV_CONFIG_FILE": "~/absent.toml"}, "absent.toml: No such file"),
        ({UV_USER: "[[index]]\ndefault = true"}, "an index is malformed"),
        ({UV_USER: "allow-insecure-host = 1"}, "`allow-insecure-host` is not a list"),
    ],
)
def test_a_bad_setting_is_named(chosen, setup, cause):
    with pytest.raises(IndexDataError, match=cause):
        chosen(setup)


@pytest.mark.parametrize(("written", "password"), [("", "named"), ("me:written@", "written")])
def test_a_named_uv_index_has_credentials_in_variables(
    command, server, monkeypatch, written, password
):
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"our-own.index=http://{written}{server.host}/simple")
    monkeypatch.setenv("UV_INDEX_OUR_OWN_INDEX_USERNAME", "me")
    monkeypatch.setenv("UV_INDEX_OUR_OWN_INDEX_PASSWORD", "named")
    server.authorization = basic("me", password)
    assert command("index", "add", "2.0").status == 0


@pytest.mark.parametrize(
    ("setup", "cause"),
    [
        ({"PIP_NO_INDEX": "1"}, "`no-index` in pip's settings"),
        ({PIP_USER: "[install]\nno-index = Yes"}, "`no-index` in pip's settings"),
        ({"project/uv.toml": "no-index = true"}, "project/uv.toml forbids a package index"),
        ({"project/uv.toml": "no-index = false", UV_USER: "pip.no-index = true"}, UV_USER),
        ({"UV_OFFLINE": "true"}, "UV_OFFLINE forbids the network"),
        ({"project/pyproject.toml": "tool.uv.offline = true"}, "`offline` in"),
        ({"PIP_NO_INDEX": "0", PIP_USER: "[install]\nno-index = yes"}, None),
        ({"UV_OFFLINE": "0", UV_USER: "offline = true"}, None),
        ({"project/uv.toml": "offline = false", UV_USER: "offline = true"}, None),
    ],
)
def test_no_request_is_sent_where_pip_or_uv_would_send_none(command, server, chosen, setup, cause):
    with contextlib.suppress(IndexDataError):
        chosen(setup)
    result = command("index", "add", "2.0", "--index-url", server.url)
    if cause is None:
        assert result.status == 0
    else:
        fails_with(result, cause)
        assert server.requests == []


@pytest.fixture
def folder(home, small_package_data):
    folder = home / "our wheels"
    (folder / "vllm").mkdir(parents=True)
    (folder / "vllm/index.html").write_text(f'<a href="../{NAME}">{NAME}</a>')
    (folder / NAME).write_bytes(wheel_of())
    return folder


@pytest.mark.parametrize("spelt", [Path.as_uri, str, lambda path: f"./{path.name}/"])
def test_a_folder_is_an_index_even_offline(command, folder, monkeypatch, spelt):
    monkeypatch.setenv("UV_OFFLINE", "1")
    assert command("index", "add", "2.0", "--index-url", spelt(folder)).status == 0


def test_a_folder_in_uvs_file_is_relative_to_that(command, folder, chosen):
    assert chosen({"project/uv.toml": uv_index("../our wheels")}).startswith("file:")
    assert command("index", "add", "2.0").status == 0


def test_what_a_folder_lacks_or_has_wrong_is_named(command, folder):
    adding = ("index", "add", "2.0", "--index-url", folder)
    (folder / "vllm/index.html").write_text(f'<a href="../{NAME}#sha256=00">{NAME}</a>')
    fails_with(command(*adding), "its sha256 differs")
    (folder / NAME).unlink()
    fails_with(command(*adding), f"Can't read {NAME}: No such file")
    (folder / "vllm/index.html").unlink()
    fails_with(command(*adding), "the folder has no vllm/index.html")


def test_a_servers_page_may_not_link_to_a_file(command, server, folder):
    server.publish(NAME, b"", href=(folder / NAME).as_uri())
    fails_with(command("index", "add", "2.0"), "a link or an answer is malformed")
