import functools
import importlib
import json
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from made_up import index_of
from scenarios import Scenario
from vllm_compat._bridges import addresses, whereabouts
from vllm_compat._core.version import forget_version
from vllm_compat._tools.cli.main import main
from vllm_compat._tools.index.derive import address_table
from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index

settings.register_profile("quick", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--update-reports", action="store_true", help="rewrite the stored reports")


def pytest_configure(config):
    """Made-up releases are also read outside any one test, and reading them fills a cache."""
    folder, patch = tempfile.TemporaryDirectory(), pytest.MonkeyPatch()
    patch.setenv("XDG_CACHE_HOME", folder.name)
    config.add_cleanup(folder.cleanup)
    config.add_cleanup(patch.undo)


def pytest_collection_modifyitems(items):
    """A patch searches the heap, so its tests run before the checker's have filled that."""
    items.sort(key=lambda item: not item.path.name.startswith("test_patch"))


@pytest.fixture(autouse=True)
def no_remembered_version(monkeypatch):
    monkeypatch.delenv("VLLM_VERSION", raising=False)
    forget_version()


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    monkeypatch.setattr(store, "cache_folder", lambda: folder / "vllm-compat/index")
    return store.cache_folder()


@pytest.fixture(scope="session")
def index():
    return Index.load(store.BUNDLED)


@pytest.fixture
def command(capsys, monkeypatch):
    """Run `vllm-compat` in this process. The package's own releases are read once for all tests."""
    monkeypatch.setattr(store, "read_all", _read_bundled_once)

    def run(*arguments):
        status = main(list(map(str, arguments)))
        return Result(status, *capsys.readouterr())

    return run


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


_read, _read_once = store.read_all, functools.cache(store.read_all)
_PACKAGE_DATA = store.BUNDLED


def _read_bundled_once(path):
    return (_read_once if path.parent == _PACKAGE_DATA else _read)(path)


@pytest.fixture
def write_modules(tmp_path, monkeypatch):
    """Write files into a folder on `sys.path`. Their modules are forgotten after the test."""
    monkeypatch.syspath_prepend(tmp_path)
    packages = set()

    def write(files):
        for name, source in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(source), encoding="utf-8")
            packages.add(name.split("/")[0].removesuffix(".py"))
        importlib.invalidate_caches()
        return tmp_path

    yield write
    for name in [name for name in sys.modules if name.split(".")[0] in packages]:
        del sys.modules[name]


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Write files into the working folder, which starts empty."""
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())

    return write


@pytest.fixture
def small_package_data(tmp_path_factory, monkeypatch):
    """In place of the package's releases, a clone that holds one made-up release, 1.0."""
    clone = tmp_path_factory.mktemp("clone")
    (clone / "pyproject.toml").touch()
    folder = clone / "compat/vllm_compat/_tools/index/data"
    monkeypatch.setattr(store, "BUNDLED", folder)
    monkeypatch.setattr(address_table, "TABLE", folder / "addresses.tsv")
    monkeypatch.setattr(whereabouts, "ARCHIVE", folder / "whereabouts.zip")
    store.write(index_of({"a.py": "def f(x): ..."}).stored[0], folder / f"1.0{store.SUFFIX}")
    (folder / "addresses.tsv").write_text(addresses.HEADER)
    return folder


@pytest.fixture
def enter_scenario(tmp_path, tmp_path_factory, monkeypatch):
    """Go to a folder with a scenario's plugin, and put its releases in place of the package's."""

    def enter(path):
        scenario, data = Scenario(path), tmp_path_factory.mktemp("data")
        scenario.write_index(data)
        scenario.write_plugin(tmp_path)
        monkeypatch.setattr(store, "BUNDLED", data)
        monkeypatch.chdir(tmp_path)
        return scenario

    return enter


@pytest.fixture
def transcript(command):
    """What a user sees who types these command lines."""

    def run(lines):
        parts = []
        for arguments in lines:
            status, out, err = command(*arguments)
            parts.append(f"$ vllm-compat {' '.join(arguments)}  (status {status})\n{out}{err}")
        return "\n".join(parts)

    return run


@pytest.fixture
def assert_stored(request):
    def compare(report, path):
        if request.config.getoption("--update-reports"):
            path.write_text(report, "utf-8")
        assert path.exists(), "Store the report with --update-reports, and read it."
        assert report == path.read_text("utf-8")

    return compare
