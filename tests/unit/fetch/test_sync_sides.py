"""A side of `sync` that the index lacks: a fetched release, or the installed vLLM."""

import hashlib
from pathlib import Path

import pytest
from loopback import fails_with, wheel_of

STEPS = "".join(f"    total += items.weight_{word}\n" for word in "abcdefghij")
PLAN = f"def plan(items):\n    total = 0\n{STEPS}    return total\n"
MINE = PLAN.replace("total = 0", "total = 1")
MARK = "# vllm-compat: copy of vllm.b:plan at {}\n"


def doubling(text):
    return text.replace("    return", "    total *= 2\n    return")


@pytest.fixture
def publish(server, project):
    project({"plugin.py": MINE})

    def each(version, source):
        name = f"vllm-{version}-cp38-abi3-manylinux1_x86_64.whl"
        wheel = wheel_of(source, version=version)
        server.publish(name, wheel)
        return hashlib.sha256(wheel).hexdigest()

    return each


def test_both_sides_are_fetched_only_if_asked(command, server, publish):
    publish("3.0", PLAN)
    digest = publish("4.0", doubling(PLAN))
    line = "sync", "plugin.py", "--from", "3.0", "--to", "4.0", "--vllm", "4.0"
    fails_with(command(*line), "--fetch")
    assert not server.requests
    assert command(*line, "--fetch", "--sha256", digest).status == 0
    assert Path("plugin.py").read_text() == MARK.format("4.0") + doubling(MINE)


def test_an_installed_nightly_is_read_where_it_lies(
    command, publish, tmp_path_factory, monkeypatch
):
    nightly, site = "3.1.dev7+g1a2b3c4", tmp_path_factory.mktemp("site")
    (site / "vllm").mkdir()
    init = f"__version__ = {nightly!r}\nraise SystemExit('It was imported.')\n"
    (site / "vllm/__init__.py").write_text(init)
    (site / "vllm/b.py").write_text(doubling(PLAN))
    monkeypatch.syspath_prepend(site)
    publish("3.0", PLAN)
    line = "sync", "plugin.py", "--to", nightly, "--vllm", "3.0", "--fetch"
    result = command(*line, "--from", "3.0")
    assert result.status == 0, result.err
    assert Path("plugin.py").read_text() == MARK.format(nightly) + doubling(MINE)
    assert command(*line, "--diff")[:2] == (0, "")


def test_a_mark_of_a_release_that_does_not_exist_is_named(command, server, project):
    project({"plugin.py": MARK.format("0.99") + MINE})
    error = fails_with(command("sync", "plugin.py", "--to", "1.0"), "no wheel of vLLM 0.99")
    assert "plugin.py:1: The mark's base" in error
