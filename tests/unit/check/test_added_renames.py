"""A rename that only an added release shows. Running the code is the judge."""

import runpy
import sys
from pathlib import Path

import pytest
from packaging.version import Version

from made_up import files_of, index_of
from vllm_compat import CompatError
from vllm_compat._core.version import forget_version
from vllm_compat._tools.index.fetch.sources import keep_sources
from vllm_compat._tools.index.storage import store

VLLM = """
def scaled({size}, factor=2):
    return {size} * factor

class Pool:
    def __init__(self, {size}):
        self.{count} = {size}

class Heir(Pool):
    pass

def use(n):
    return scaled({size}={value}), Pool({size}={value})
"""
OLD = {"a.py": VLLM.format(size="size", count="count", value="n")}
RESPELT = {"a.py": VLLM.format(size="_size", count="_count", value="n")}
REDEFINED = {"a.py": VLLM.format(size="_size", count="count", value="n - 1")}
IMPORTS = "from vllm.a import Heir, Pool, scaled\n"


@pytest.fixture
def upgrade(small_package_data, project, write_modules, monkeypatch):
    """The package has 1.0, and 2.0 is installed. It gives the releases on which a program fails."""
    store.seal(index_of(OLD).stored, small_package_data)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def install(release, sources):
        for name in ("vllm", "vllm.a"):
            sys.modules.pop(name, None)
        files = {**sources, "__init__.py": f"__version__ = {release!r}"}
        write_modules({f"vllm/{name}": text for name, text in files.items()})
        forget_version()

    def fails(release, sources):
        install(release, sources)
        try:
            return runpy.run_path("plugin.py")["result"] != 4
        except (AttributeError, TypeError, CompatError):
            return True

    def prepare(source, new=RESPELT, *, has_source=True):
        if has_source:
            keep_sources(Version("1.0"), files_of(OLD))
        project({"plugin.py": IMPORTS + source})
        install("2.0", new)
        return lambda: [name for name, each in (("1.0", OLD), ("2.0", new)) if fails(name, each)]

    return prepare


CALLS = ["result = scaled(size=2)\n", "Pool(size=2)\nresult = 4\n", "Heir(size=2)\nresult = 4\n"]


@pytest.mark.parametrize("source", [*CALLS, "result = scaled(_size=2)\n"])
def test_an_adapter_is_told_both_spellings(command, upgrade, source):
    failing = upgrade(source)
    assert len(failing()) == 1
    assert command("check", "plugin.py", "--fix").status == 0
    assert 'renamed={"size": "_size"}' in Path("plugin.py").read_text()
    assert failing() == []


@pytest.mark.parametrize(
    "source", [*CALLS, "result = Heir(4).count\n", "p = Pool(1)\np.count += 3\nresult = p.count\n"]
)
def test_for_that_release_alone_the_new_name_is_written(command, upgrade, source):
    failing = upgrade(source)
    assert failing() == ["2.0"]
    command("check", "plugin.py", "--vllm", "2.0", "--fix", "--unsafe-fixes")
    assert "vllm_compat" not in Path("plugin.py").read_text()
    assert failing() == ["1.0"]


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (CALLS[0], {"new": REDEFINED}),
        (CALLS[0], {"has_source": False}),
        ("result = Pool(4).count\n", {}),
    ],
    ids=["callers pass another value", "no source", "get_field wouldn't follow it"],
)
def test_nothing_is_edited_without_proof_or_a_bridge(command, upgrade, source, options):
    upgrade(source, **options)
    assert command("check", "plugin.py", "--fix", "--unsafe-fixes").status == 1
    assert Path("plugin.py").read_text() == IMPORTS + source


def test_a_bare_adapter_is_reported_and_mended(command, upgrade):
    failing = upgrade("from vllm_compat import adapt_call\nresult = adapt_call(scaled)(size=2)\n")
    assert failing() == ["2.0"]
    assert command("check", "plugin.py").status == 1
    assert command("check", "plugin.py", "--fix").status == 0
    assert failing() == []


def test_the_commands_tell_a_members_new_name(command, upgrade):
    upgrade("result = Pool(4).count\n")
    told = "it is vllm.a:Pool._count"
    assert told in command("check", "plugin.py").out
    assert told in command("history", "Pool.count").out
    assert told in command("diff", "1.0", "2.0").out
    assert told in command("diff", "1.0", ".").out
    assert "Use vllm.a:Pool._count where" in command("check", "plugin.py").out
