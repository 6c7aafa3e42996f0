"""`--fetch`, against a package index on loopback. The package has release 1.0."""

import os
from pathlib import Path

import pytest
from loopback import PAGE, fails_with, wheel_of


@pytest.fixture
def publish(server):
    def each(version, source="def f(x): ...", **options):
        name = f"vllm-{version}-cp38-abi3-manylinux1_x86_64.whl"
        server.publish(name, wheel_of(source, version=version), **options)

    return each


def added(cache):
    return sorted(name.removesuffix(".api.xz") for name in os.listdir(cache))


def test_without_the_flag_nothing_is_asked_and_the_error_names_it(command, server, project):
    project({"plugin.py": "from vllm.a import f\n"})
    fails_with(command("check", "plugin.py", "--vllm", ">=2"), "--fetch")
    assert (
        "--fetch" in command("check", "plugin.py").out + command("check", ".", "--vllm", ">=1").out
    )
    assert not server.requests


@pytest.mark.parametrize(
    ("flags", "fetched"),
    [
        (["--vllm", "2.0"], ["2.0"]),
        (["--vllm", "1.0,3.0rc1"], ["3.0rc1"]),
        (["--vllm", "4.0"], ["4.0"]),
        (["--vllm", "3.0", "--since", "2.0"], ["2.0", "3.0"]),
        (["--vllm", "<3"], ["2.0"]),
        (["--vllm", ">=0.5,<3"], ["0.5", "2.0"]),
        (["--vllm", "<2 or >=3"], ["3.0"]),
        ([], ["2.0", "3.0"]),
    ],
)
def test_what_is_named_or_in_the_range_is_fetched(command, publish, project, cache, flags, fetched):
    for version in ("0.5", "3.0rc1", "3.0"):
        publish(version)
    publish("4.0", attributes="data-yanked")
    project({"plugin.py": "from vllm.b import f\n"})
    assert command("check", "plugin.py", "--fetch", *flags).status in (0, 1)
    assert added(cache) == fetched


def test_the_projects_range_is_fetched_once_and_checked(command, server, publish, project, cache):
    publish("3.0")
    project({"plugin.py": "from vllm.a import f\n"})
    project({"pyproject.toml": '[tool.vllm-compat]\nvllm = ">=1,<3"\n'})
    for is_first in (True, False):
        server.requests.clear()
        result = command("check", "plugin.py", "--fetch", "--format", "json")
        assert [each["releases"] for each in result.json["findings"]] == [["2.0"]]
        assert ("Fetching vLLM 2.0." in result.err) is is_first
    assert [each.target for each in server.requests] == [PAGE]
    assert added(cache) == ["2.0"]


def test_a_list_that_the_index_has_needs_no_network(command, server, project):
    project({"plugin.py": "from vllm.a import f\n"})
    assert command("check", "plugin.py", "--fetch", "--vllm", "1.0").status == 0
    assert not server.requests


def test_a_release_that_does_not_exist_fetches_nothing(command, server, project, cache):
    project({"plugin.py": ""})
    result = command("check", "plugin.py", "--fetch", "--vllm", "2.0,9.0")
    fails_with(result, "no wheel of vLLM 9.0")
    assert not cache.exists()


def test_history_and_diff_fetch(command, server, publish, cache):
    publish("3.0", "")
    assert "vllm.a:f -> vllm.b:f" in command("diff", "1.0", "2.0", "--fetch").out
    assert added(cache) == ["2.0"]
    assert "3.0       removed" in command("history", "f", "--fetch").out


def test_vendor_fetches_the_releases_to_serve(command, server, publish, project, cache):
    publish("3.0")
    project({"mine/__init__.py": ""})
    flags = "--from", "2.0", "--into", "mine/_vllm", "--dry-run"
    assert "is in all of vLLM 2.0 to 3.0" in command("vendor", "vllm.b", *flags, "--fetch").out


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_release_is_added_without_the_source_before_it(command, server, publish, is_damaged):
    if is_damaged:
        server.publish("vllm-1.0-py3-none-any.whl", b"no archive")
    result = command("index", "add", "2.0")
    assert result.status == 0
    assert "The renames in vLLM 2.0 stay unknown without the source of 1.0." in result.err


def test_the_source_of_the_release_before_proves_a_rename(command, server, publish, project):
    source = "def f({0}): ...\n\ndef use(n):\n    return f({0}=n)\n"
    publish("2.0", source.format("size"))
    publish("3.0", source.format("_size"))
    project({"plugin.py": "from vllm.b import f\nf(size=1)\n"})
    command("check", "plugin.py", "--fetch", "--vllm", "2.0")
    command("check", "plugin.py", "--fetch", "--vllm", "3.0", "--fix")
    assert "f(_size=1)" in Path("plugin.py").read_text()
