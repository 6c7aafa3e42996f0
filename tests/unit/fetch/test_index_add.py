"""`index add`, against a package index on loopback."""

import lzma
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from loopback import NAME, fails_with, wheel_of

from vllm_compat._tools.base.feedback import silently
from vllm_compat._tools.index.fetch.adding import add_release
from vllm_compat._tools.index.storage import store

KERNEL_BYTES = 16 << 20


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_release_joins_the_cache(command, server, cache, has_ranges):
    server.has_ranges = has_ranges
    server.publish(NAME, wheel_of(kernel_bytes=KERNEL_BYTES))
    result = command("index", "add", "v2.0.0")
    assert result.status == 0
    assert "Downloading 4 files" in result.err
    assert os.listdir(cache) == ["2.0.api.xz"]
    assert (server.sent < KERNEL_BYTES / 2) == has_ranges
    assert "2.0       moved    to vllm.b:f" in command("history", "f").out
    listed = command("index", "list", "--format", "json").json["releases"]
    assert [each["origin"] for each in listed] == ["package", "cache"]


def test_a_release_joins_the_source(command, server, cache, small_package_data):
    assert command("index", "add", "2.0", "--into-source").status == 0
    assert store.read(small_package_data / "2.0.api.xz").header.is_delta
    assert "vllm.b:f\tvllm.a:f" in (small_package_data / "addresses.tsv").read_text()
    assert not cache.exists()
    assert "comes with this package" in command("index", "add", "2.0").out


def test_pips_settings_name_the_index(command, server, tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text(f"[install]\nindex-url = {server.url}\n")
    monkeypatch.delenv("PIP_INDEX_URL")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    assert command("index", "add", "2.0").status == 0


def test_failures_take_one_line_and_leave_no_file(command, server, cache, own_ports):
    fails_with(command("index", "add", "3.0"), "no wheel of vLLM 3.0. The newest is 2.0")
    fails_with(command("index", "add", "latest"), "not a vLLM release")
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        own_ports.add(unlistening.getsockname()[1])
        url = f"http://me:secret@127.0.0.1:{unlistening.getsockname()[1]}/simple"
        line = fails_with(command("index", "add", "2.0", "--index-url", url), "no connection")
    assert "secret" not in line
    server.wheels[NAME] = server.wheels[NAME].replace(b"def f(x)", b"def g(x)")
    fails_with(command("index", "add", "2.0"), "Bad CRC")
    server.wheels[NAME] = server.wheels[NAME][:300]
    fails_with(command("index", "add", "2.0"), "not a zip file")
    assert not cache.exists()


def test_an_interrupted_write_keeps_the_old_file(command, server, cache, monkeypatch):
    command("index", "add", "2.0")
    before = (cache / "2.0.api.xz").read_bytes()

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        command("index", "add", "2.0")
    assert [path.read_bytes() for path in cache.iterdir()] == [before]


def test_concurrent_writes_leave_one_good_file(server, cache):
    def add(_):
        return add_release("2.0", index_url=None, into_source=False, progress=silently)

    list(ThreadPoolExecutor(4).map(add, range(4)))
    assert [store.read(path).header.release for path in cache.iterdir()] == ["2.0"]


def test_a_damaged_or_newer_file_is_named_and_can_be_replaced(command, server, cache):
    command("index", "add", "2.0")
    path = cache / "2.0.api.xz"
    path.write_bytes(path.read_bytes()[:-20])
    fails_with(command("history", "f"), "run `vllm-compat index add 2.0`")
    path.write_bytes(lzma.compress(b'{"format": 4}'))
    fails_with(command("history", "f"), "has format 4")
    assert command("index", "add", "2.0").status == command("history", "f").status == 0


def test_a_cache_file_of_format_1_opens(command, cache, small_package_data):
    """It has no hash of a short body, so its move lacks a proof."""
    cache.mkdir(parents=True)
    text = Path(__file__).parent.with_name("format-1.api").read_bytes().rstrip(b"\n")
    (cache / "2.0.api.xz").write_bytes(lzma.compress(text))
    told = command("history", "f").out
    assert "2.0       added    function vllm.b:f(x, y=0)" in told
    assert "2.0       removed  from vllm.a:f; vLLM has vllm.b:f, which resembles it" in told
