"""A move that only a release in the user's cache shows. Running the code is the judge."""

import runpy
import sys
from pathlib import Path

import pytest

from made_up import files_of, index_of
from vllm_compat import CompatError
from vllm_compat._bridges import addresses
from vllm_compat._core.version import forget_version
from vllm_compat._tools.index.derive import address_table
from vllm_compat._tools.index.fetch.adding import store_release
from vllm_compat._tools.index.fetch.files import extract
from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index

BODY = "return [each * each for each in range(first, 9) if each % 3 and each % 5 == 2][0]"
F = f"def f(first):\n    {BODY}\n"
G = f"def g(first):\n    first -= 1\n    {BODY}\n"
K = f"class K:\n    def method(first):\n        first += 1\n        {BODY}\n"
# The package has 1.0 and 2.0. In 3.0, f moves a second time, K for the first time, and g stays.
SHIPPED = [{"a.py": F + G, "k.py": K}, {"a.py": "", "b.py": F + G, "k.py": K}]
ADDED = {"a.py": "", "b.py": G, "c.py": F, "m.py": K}
EVERY_F = 'import_first("vllm.c:f", "vllm.b:f", "vllm.a:f")'
RESOLVE = "from vllm_compat import resolve\n"


@pytest.fixture
def failing(small_package_data, project, write_modules, monkeypatch):
    """Set up a program and the releases. It gives a function that runs the one on the others."""
    store.seal(index_of(*SHIPPED).stored, small_package_data)
    address_table.TABLE.write_text(address_table.address_table([], {"f": "vllm.b:f"}))
    address_table.write_address_table(Index.load())
    monkeypatch.setattr(addresses, "_text", address_table.TABLE.read_text)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    addresses.moved_names.cache_clear()

    def prepare(source, added=ADDED):
        header = store.Header(release="3.0", previous=None, is_delta=False)
        store_release(header, extract(files_of(added)), into_source=False)
        project({"plugin.py": source})
        releases = dict(zip(("1.0", "2.0", "3.0"), [*SHIPPED, added], strict=True))
        return lambda: [name for name, sources in releases.items() if fails(name, sources)]

    def fails(release, sources):
        for name in [name for name in sys.modules if name.partition(".")[0] == "vllm"]:
            del sys.modules[name]
        for path in Path("vllm").glob("*.py"):
            path.unlink()
        files = {**sources, "__init__.py": f"__version__ = {release!r}"}
        write_modules({f"vllm/{name}": text for name, text in files.items()})
        forget_version()
        try:
            return runpy.run_path("plugin.py")["result"] != 4
        except (ImportError, AttributeError, TypeError, CompatError):
            return True

    yield prepare
    addresses.moved_names.cache_clear()


def reported(command, *flags):
    findings = command("check", "plugin.py", "--format", "json", *flags).json["findings"]
    return sorted({release for each in findings for release in each["releases"]})


MENDED = {
    "an import": ("from vllm.a import f\nresult = f(0)\n", ["2.0", "3.0"], EVERY_F),
    "an import of the new address": (
        "from vllm.c import f\nresult = f(0)\n",
        ["1.0", "2.0"],
        EVERY_F,
    ),
    "a module's attribute": ("from vllm import a\nresult = a.f(0)\n", ["2.0", "3.0"], EVERY_F),
    "a module": (
        "import vllm.k as k\nresult = k.K.method(0)\n",
        ["3.0"],
        'import_first("vllm.m", "vllm.k")',
    ),
    "resolve": (f'{RESOLVE}result = resolve("vllm.a:f")(0)\n', ["3.0"], EVERY_F),
    "resolve of the new address": (
        f'{RESOLVE}result = resolve("vllm.c:f")(0)\n',
        ["1.0", "2.0"],
        EVERY_F,
    ),
    "resolve of a member": (
        f'{RESOLVE}result = resolve("vllm.k:K.method")(0)\n',
        ["3.0"],
        'import_first("vllm.m:K.method", "vllm.k:K.method")',
    ),
    "an import from moves": ("from vllm_compat.moves import f\nresult = f(0)\n", ["3.0"], EVERY_F),
    "a read of moves": ("from vllm_compat import moves\nresult = moves.f(0)\n", ["3.0"], EVERY_F),
    "an earlier fix": (
        'from vllm_compat import import_first\nresult = import_first("vllm.b:f", "vllm.a:f")(0)\n',
        ["3.0"],
        EVERY_F,
    ),
}


@pytest.mark.parametrize(("source", "broken", "written"), MENDED.values(), ids=MENDED)
def test_one_fix_writes_every_address_into_the_code(command, failing, source, broken, written):
    run = failing(source)
    assert run() == reported(command) == broken
    assert command("check", "plugin.py", "--fix").status == 0
    assert written in Path("plugin.py").read_text()
    assert run() == reported(command) == []


@pytest.mark.parametrize(
    ("name", "added"), [("g", ADDED), ("f", {**ADDED, "b.py": f"from .c import f\n{G}"})]
)
def test_resolve_stays_where_a_known_address_still_has_the_name(command, failing, name, added):
    run = failing(f'{RESOLVE}result = resolve("vllm.a:{name}")(0)\n', added)
    assert run() == reported(command) == []


def test_the_fix_hides_no_other_break(command, failing):
    changed = {**ADDED, "c.py": F.replace("(first)", "(first, second)")}
    run = failing(f'{RESOLVE}f = resolve("vllm.a:f")\nresult = f(0)\n', changed)
    command("check", "plugin.py", "--fix")
    assert EVERY_F in Path("plugin.py").read_text()
    assert run() == reported(command) == ["3.0"]


UNFOLLOWED = {
    "locate": 'from vllm_compat import locate\nlocate("vllm.a:f").set(lambda first: 0)\n',
    "a patch": 'from vllm_compat import PatchSet\npatches = PatchSet("mine")\n'
    '@patches.replace("vllm.a:f", reason="a test")\ndef f(first): return 0\n'
    "import vllm, importlib, pkgutil\n"
    'for each in pkgutil.iter_modules(vllm.__path__, "vllm."): importlib.import_module(each.name)\n'
    "try:\n    patches.apply()\nfinally:\n    patches.undo()\n",
    "a mock": 'from unittest import mock\nwith mock.patch("vllm.k.K.method"):\n    pass\n',
    "an address in a variable": f'{RESOLVE}ADDRESS = "vllm.a:f"\nresolve(ADDRESS)\n',
}


@pytest.mark.parametrize("source", UNFOLLOWED.values(), ids=UNFOLLOWED)
def test_what_takes_one_address_is_reported_and_left_alone(command, failing, source):
    source += "result = 4\n"
    run = failing(source)
    assert run() == reported(command) == ["3.0"]
    command("check", "plugin.py", "--fix", "--unsafe-fixes")
    assert Path("plugin.py").read_text() == source


def test_for_the_added_release_alone_its_own_address_is_written(command, failing):
    run = failing(UNFOLLOWED["a mock"] + "from vllm.a import f\nresult = f(0)\n")
    assert command("check", "plugin.py", "--vllm", "3.0", "--fix").status == 0
    assert "vllm_compat" not in Path("plugin.py").read_text()
    assert run() == ["1.0", "2.0"]


def test_a_default_or_a_foreign_address_is_the_authors_own_fallback(command, failing):
    run = failing(
        "from vllm_compat import import_first\n"
        'import_first("vllm.a:f", default=None)\nimport_first("vllm.a:f", "os:sep")\nresult = 4\n'
    )
    assert run() == reported(command) == []
