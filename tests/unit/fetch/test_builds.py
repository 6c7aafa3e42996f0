"""A build is itself, and never its release. The package has 1.0, with `f` in `vllm.a`."""

import pytest
from loopback import NAME, fails_with, wheel_of


@pytest.fixture
def check(command, home):
    """Check code that only the builds in these tests can run."""
    (home / "plugin.py").write_text("from vllm.b import only_in_build\n")
    return lambda *options: command("check", "plugin.py", "--format", "json", *options)


def publish(server, build):
    server.publish(NAME.replace("2.0", build), wheel_of("def only_in_build(): ..."))


def listed(command):
    return [each["release"] for each in command("index", "list", "--format=json").json["releases"]]


@pytest.mark.parametrize(
    ("build", "order"),
    [
        ("2.0rc1", ["1.0", "2.0rc1", "2.0"]),
        ("2.0.dev3+g1a2b3c", ["1.0", "2.0.dev3+g1a2b3c", "2.0"]),
        ("2.0+cpu", ["1.0", "2.0", "2.0+cpu"]),
        ("2.0.post1", ["1.0", "2.0", "2.0.post1"]),
        ("1.0.post1", ["1.0", "1.0.post1", "2.0"]),
    ],
)
def test_a_build_stands_beside_its_release(command, check, server, build, order):
    publish(server, build)
    command("index", "add", "2.0")
    without_it = [check(), check("--vllm", ">=1"), check("--vllm", "1.0,2.0")]
    added = command("index", "add", f"v{build}", "--format", "json").json
    assert (added["release"], added["added"]) == (build, True)

    assert listed(command) == order
    [symbol] = command("history", "only_in_build", "--format", "json").json["symbols"]
    assert symbol["releases"] == [build]
    assert command("diff", "2.0", build, "--format", "json").json["new"] == build
    assert (check("--vllm", build).status, check("--vllm", "2.0").status) == (0, 1)
    assert check("--vllm", "2.0", "--since", build).status == 1
    assert [check(), check("--vllm", ">=1"), check("--vllm", "1.0,2.0")] == without_it


def test_version_checks_see_a_builds_release(command, check, server, home):
    publish(server, "2.0+cpu")
    command("index", "add", "2.0+cpu")
    (home / "plugin.py").write_text(
        "from vllm_compat import vllm_version_is\n"
        "if not vllm_version_is('2.0'):\n"
        "    from vllm.b import absent\n"
    )
    assert (check("--vllm", "2.0+cpu").status, check("--vllm", "1.0").status) == (0, 1)


def test_a_build_is_not_fetched_or_checked_for_its_release(command, check, server):
    server.links.clear()
    publish(server, "2.0+cpu")
    fails_with(command("index", "add", "2.0"), "no wheel of vLLM 2.0. It has 2.0+cpu.")
    command("index", "add", "2.0+cpu")
    fails_with(check("--vllm", "2.0"), "vLLM 2.0 is not in the index")


def test_a_release_stands_in_for_a_build_only_with_a_notice(command, check, server):
    fails_with(command("index", "add", "2.0.post1"), "no wheel of vLLM 2.0.post1. It has 2.0.")
    result = check("--vllm", "1.0+cpu")
    for key in ("findings", "releases"):
        assert result.json[key] == check("--vllm", "1.0").json[key]
    assert "1.0+cpu is not in the index, so 1.0 stands in for it" in result.err
    fails_with(check("--vllm", "2.0rc1"), "run `vllm-compat index add 2.0rc1`")


def test_a_matrix_takes_a_published_build(command, server):
    for build in ("2.0rc1", "2.0+cpu", "0.11.0"):
        publish(server, build)
        command("index", "add", build)
    assert '"2.0rc1"' in command("matrix", "--vllm", "2.0rc1", "--format", "json").out
    fails_with(command("matrix", "--vllm", "2.0+cpu"), "can't install 2.0+cpu")


@pytest.mark.parametrize(
    ("version", "build"), [("1.0", "1.0+local"), ("1.0rc1", "1.0rc1+local"), ("2.0+cpu", "2.0+cpu")]
)
def test_a_local_wheel_is_a_build(command, check, server, home, version, build):
    (home / "renamed.whl").write_bytes(wheel_of("def only_in_build(): ...", version=version))
    assert f"Added vLLM {build} to" in command("index", "add", "renamed.whl").out
    assert (check("--vllm", build).status, check("--vllm", "1.0").status) == (0, 1)
    assert not server.requests


@pytest.mark.parametrize(
    ("wheel", "cause"),
    [
        (None, "Can't read own.whl: No such file"),
        (b"text", "not a zip file"),
        (wheel_of().replace(b"vllm-2.0", b"else-2.0"), "not a wheel of vLLM"),
        (wheel_of(version="main"), "no valid version"),
        (wheel_of(version="0.1.dev1+g1a2b3c"), "give the folder to --vllm-source"),
    ],
    ids=["absent", "text", "another project", "no version", "tagless"],
)
def test_a_bad_local_wheel_is_refused(command, small_package_data, cache, home, wheel, cause):
    if wheel is not None:
        (home / "own.whl").write_bytes(wheel)
    fails_with(command("index", "add", "own.whl"), cause)
    assert not cache.exists()


@pytest.mark.parametrize("build", ["2.0rc1", "own.whl"])
def test_the_source_takes_no_build(command, server, build):
    fails_with(command("index", "add", build, "--into-source"), "takes a plain release")
