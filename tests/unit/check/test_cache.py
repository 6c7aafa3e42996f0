"""The cache saves work, and whatever state it is in, it changes no result."""

import contextlib
import json
import math
import multiprocessing
import os
import resource
import shutil
import stat
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import vllm_compat
from vllm_compat._tools.check.model.uses import ScannedModule
from vllm_compat._tools.check.run import scanning
from vllm_compat._tools.check.scan import cache as scans
from vllm_compat._tools.check.scan import storing
from vllm_compat._tools.check.scan.cache import Cache
from vllm_compat._tools.check.scan.module import scan
from vllm_compat._tools.index.storage import store

SCENARIO = """\
from vllm.utils import old
# file: backend/__init__.py
# file: backend/base.py
from vllm.engine import Engine as Base
# file: backend/engine.py
from .base import Base
class Mine(Base):
    def report(self):
        return self.stats
"""
MODULES = ["backend", "backend.base", "backend.engine", "plugin"]
BLOCK = 4096
NOBODY = 65534
SCAN = scan(b"import vllm.gone", "a", is_package=False)
STORED = storing.dumps(SCAN)


@pytest.fixture
def check(command, enter_scenario, tmp_path_factory):
    path = tmp_path_factory.mktemp("scenario") / "scenario.py"
    path.write_text(SCENARIO)
    enter_scenario(path)
    return lambda *flags: command("check", ".", "--format", "json", *flags)


@pytest.fixture
def uncached(check):
    result = check("--no-cache")
    assert places(result) == [("backend/engine.py", 9), ("plugin.py", 1)]
    return result


@pytest.fixture
def saved(monkeypatch):
    """The modules that this process has scanned for the cache, since this was last called."""
    names, dumps = [], storing.dumps

    def noting(record):
        if isinstance(record, ScannedModule):
            names.append(record.name)
        return dumps(record)

    def take():
        taken = sorted(names)
        names.clear()
        return taken

    monkeypatch.setattr(storing, "dumps", noting)
    return take


def places(result):
    return [(each["path"], each["line"]) for each in result.json["findings"]]


def stored(folder=None):
    return sorted((folder or scans.cache_folder()).iterdir())


def key_of(number):
    return f"{number:064x}"


def test_a_warm_run_scans_nothing_and_finds_the_same(check, uncached, saved):
    assert (check(), saved()) == (uncached, MODULES)
    assert (check(), saved()) == (uncached, [])


def test_a_scan_serves_other_releases(check, saved):
    assert places(check("--vllm", "1.0")) == []
    assert saved() == MODULES
    assert (places(check("--vllm", "2.0")), saved()) == ([("plugin.py", 1)], [])


def test_no_cache_neither_writes_nor_reads(check, uncached):
    assert not scans.cache_folder().exists()
    check()
    for path in stored():
        Cache(path.parent).save(path.name, STORED)
    before = [(path, path.stat().st_mtime_ns) for path in stored()]
    assert check("--no-cache") == uncached
    assert [(path, path.stat().st_mtime_ns) for path in stored()] == before


def test_an_edit_to_one_file_changes_the_findings_in_another(check, uncached, saved):
    assert (check(), saved()) == (uncached, MODULES)
    base = Path("backend/base.py")
    original = base.read_text()
    base.write_text("from vllm.engine import Engine\nclass Base(Engine):\n    stats = 0\n")
    edited = check()
    assert (places(edited), saved()) == ([("plugin.py", 1)], ["backend.base"])
    assert edited == check("--no-cache")
    base.write_text(original)
    assert (check(), saved()) == (uncached, [])


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(check):
    check()
    plugin = Path("plugin.py")
    before = plugin.stat()
    plugin.write_text(plugin.read_text().replace("old", "new"))
    os.utime(plugin, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert check().json["findings"][-1]["releases"] == ["1.0"]


def test_a_module_that_became_a_package_is_scanned_again(check):
    """Its name and its bytes are the same, but its relative imports lead elsewhere."""
    check()
    Path("backend/engine").mkdir()
    Path("backend/engine.py").rename("backend/engine/__init__.py")
    moved = check()
    assert (places(moved), moved) == ([("plugin.py", 1)], check("--no-cache"))


def test_a_copy_of_a_file_has_its_own_scan(check, saved):
    check()
    saved()
    shutil.copy("backend/engine.py", "backend/other.py")
    assert (check(), saved()) == (check("--no-cache"), ["backend.other"])


def test_an_unreadable_file_is_reported_on_every_run(check):
    Path("plugin.py").write_text("def broken(:")
    cold = check()
    assert "unreadable-file" in cold.out
    assert check() == cold


def test_another_python_has_its_own_scans(check, saved, monkeypatch):
    check()
    saved()
    monkeypatch.setattr(sys, "version", f"{sys.version} rebuilt")
    check()
    assert saved() == MODULES


@pytest.mark.parametrize(
    "changed",
    ["_tools/check/scan/module.py", "_tools/index/extract/classes.pyc", "_bridges/drift.tsv"],
)
def test_another_version_of_the_package_has_its_own_files(tmp_path, monkeypatch, changed):
    monkeypatch.setattr(scans, "_PACKAGE", tmp_path)
    monkeypatch.setattr(scans, "_package_digest", scans._package_digest.__wrapped__)
    code = tmp_path / changed
    (code.parent / "__pycache__").mkdir(parents=True)
    code.with_name(f".#{code.name}").symlink_to("an editor's lock")
    keys = []
    for number, text in enumerate(["one", "two", "one"]):
        code.write_text(text)
        (code.parent / f"__pycache__/{number}.pyc").touch()
        keys.append(scans.key_for("the same"))
    assert keys[0] == keys[2] != keys[1]


def test_the_digest_is_of_the_whole_package():
    assert Path(vllm_compat.__file__).parent == scans._PACKAGE


DAMAGE = {
    "emptied": lambda data: b"",
    "cut in the checksum": lambda data: data[:10],
    "cut in half": lambda data: data[: len(data) // 2],
    "cut by a byte": lambda data: data[:-1],
    "zeroed": lambda data: bytes(len(data)),
    "appended to": lambda data: data + b"\n",
    "still a record": lambda data: (
        data[:32] + data[32:].replace(b"plugin", b"plugon").replace(b"backend", b"beckend")
    ),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=list(DAMAGE))
def test_a_damaged_scan_is_made_again(check, uncached, saved, damage):
    assert (check(), saved()) == (uncached, MODULES)
    for path in stored():
        path.write_bytes(damage(path.read_bytes()))
    assert (check(), saved()) == (uncached, MODULES)
    assert (check(), saved()) == (uncached, [])


@pytest.mark.parametrize("data", [b"", b"junk", b"cos\nmkdir\n(Vran\ntR.", storing.dumps([])])
def test_other_bytes_with_the_right_checksum_are_passed_over(check, uncached, saved, data):
    assert (check(), saved()) == (uncached, MODULES)
    for path in stored():
        Cache(path.parent).save(path.name, data)
    assert (check(), saved(), Path("ran").exists()) == (uncached, MODULES, False)


def test_an_edit_whose_earlier_scan_is_gone(check):
    check()
    Path("backend/base.py").write_text("Base = object")
    for path in stored():
        if Cache(path.parent).load(path.name, ScannedModule):
            path.unlink()
    edited = check()
    assert (places(edited), edited) == ([("plugin.py", 1)], check("--no-cache"))


@pytest.mark.parametrize("flags", [[], ["--no-cache"]])
def test_workers_scan_as_the_command_itself_does(check, monkeypatch, flags):
    for folder, text in {"a": "def broken(:", "b": "import vllm.gone"}.items():
        Path(folder).mkdir()
        Path(folder, "conftest.py").write_text(text)  # the second gets the name of the first
    alone, taken, take = check("--no-cache"), [], scanning.Scan.take

    def noting(self, data):
        taken.append(self.name)
        take(self, data)

    monkeypatch.setattr(scanning.Scan, "take", noting)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    assert (check("--no-cache"), taken) == (alone, [])
    monkeypatch.setattr(scanning, "_BYTES_WORTH_A_WORKER", 50)
    assert check(*flags) == alone
    assert set(taken) > set(MODULES)
    assert not multiprocessing.active_children()
    taken.clear()
    assert (check(*flags), bool(taken)) == (alone, bool(flags))


def test_scans_under_each_others_names_are_made_again(check, uncached, saved):
    assert (check(), saved()) == (uncached, MODULES)
    first, *others = [path.read_bytes() for path in stored()]
    for path, data in zip(stored(), [*others, first], strict=True):
        path.write_bytes(data)
    assert (check(), saved()) == (uncached, MODULES)


@pytest.mark.parametrize(
    "make", [Path.mkdir, lambda path: path.symlink_to(path)], ids=["folder", "loop of links"]
)
def test_something_else_in_a_scans_place(check, uncached, make):
    check()
    before = stored()
    for path in before:
        path.unlink()
        make(path)
    assert (check(), stored()) == (uncached, before)


@pytest.mark.parametrize("level", [0, 1], ids=["the folder", "its parent"])
def test_a_cache_that_cannot_be_created(check, uncached, level):
    """A file is in the way, which stops root too."""
    folder = scans.cache_folder()
    obstacle = [folder, folder.parent][level]
    shutil.rmtree(obstacle, ignore_errors=True)  # making the scenario's index has cached its facts
    obstacle.parent.mkdir(parents=True, exist_ok=True)
    obstacle.write_text("mine")
    assert (check(), obstacle.read_text()) == (uncached, "mine")


@contextlib.contextmanager
def without_root():
    """Permissions don't bind root, which is the user in most containers."""
    user = os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)


@pytest.fixture
def restrict(monkeypatch):
    """Set the modes of the cache's folder and files, and hold the cache to them."""

    def set_modes(folder_mode, file_mode):
        for path in stored():
            path.chmod(file_mode)
        scans.cache_folder().chmod(folder_mode)
        for name in ("has", "load", "save", "trim"):
            monkeypatch.setattr(Cache, name, without_root()(getattr(Cache, name)))

    with tempfile.TemporaryDirectory() as name:  # only their owner can enter pytest's
        folder = Path(name)
        monkeypatch.setattr(store, "cache_folder", lambda: folder / "index")
        folder.chmod(0o755)
        yield set_modes
        scans.cache_folder().chmod(0o700)


def test_a_read_only_cache_is_still_read(check, uncached, saved, restrict):
    assert (check(), saved()) == (uncached, MODULES)
    before = stored()
    restrict(0o555, 0o444)
    assert (check(), saved()) == (uncached, [])
    Path("plugin.py").write_text("\nfrom vllm.utils import new")
    assert (check(), saved(), stored()) == (check("--no-cache"), ["plugin"], before)


@pytest.mark.parametrize("folder_mode", [0o000, 0o333, 0o777], ids=oct)
def test_a_cache_that_another_user_filled(check, uncached, saved, restrict, folder_mode):
    assert (check(), saved()) == (uncached, MODULES)
    restrict(folder_mode, 0o000)
    assert (check(), saved()) == (uncached, MODULES)


def test_only_its_owner_can_read_a_scan(check):
    check()
    assert {stat.S_IMODE(path.stat().st_mode) for path in stored()} == {0o600}


def test_a_write_that_runs_out_of_room_leaves_nothing(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (40, limits[1]))
    try:
        Cache(tmp_path).save(key_of(0), STORED)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert stored(tmp_path) == []


@pytest.mark.parametrize("is_renamed", [False, True])
def test_an_interrupted_write_ends_the_run(tmp_path, monkeypatch, is_renamed):
    def interrupted(partial, whole):
        if is_renamed:
            os.rename(partial, whole)
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Cache(tmp_path).save(key_of(0), STORED)
    assert stored(tmp_path) == ([tmp_path / key_of(0)] if is_renamed else [])


def test_two_runs_at_once(command, tmp_path):
    for number in range(100):
        (tmp_path / f"m{number}.py").write_text("from vllm.utils import get_ip")
    arguments = ["check", str(tmp_path), "--vllm", "0.20.0", "--format", "json"]
    line = [sys.executable, "-m", "vllm_compat", *arguments]
    with (
        subprocess.Popen(line, stdout=subprocess.PIPE) as first,
        subprocess.Popen(line, stdout=subprocess.PIPE) as second,
    ):
        reports = [json.load(each.stdout) for each in (first, second)]
    before = [(path, path.stat().st_ino) for path in stored()]
    warm = command(*arguments).json
    assert reports == [warm, warm] == [command(*arguments, "--no-cache").json] * 2
    assert (len(warm["findings"]), len(before)) == (100, 101)
    assert [(path, path.stat().st_ino) for path in stored()] == before


def test_runs_that_evict_each_others_scans_read_whole_ones_or_none(tmp_path):
    def run(_):
        cache, loaded = Cache(tmp_path, 3 * BLOCK), []
        for number in range(100):
            key = key_of(number % 5)
            cache.save(key, storing.dumps(SCAN._replace(name=key)))
            if module := cache.load(key, ScannedModule):
                loaded.append((module.name, list(module.imports)) == (key, SCAN.imports))
            cache.trim()
        return loaded

    with ThreadPoolExecutor(3) as pool:
        assert {each for loaded in pool.map(run, range(3)) for each in loaded} == {True}
    assert len(stored(tmp_path)) <= 3


def fill(cache, folder, count, module=SCAN):
    """Each is newer than the one before."""
    for number in range(count):
        cache.save(key_of(number), storing.dumps(module))
        os.utime(folder / key_of(number), (number, number))


def test_what_was_used_longest_ago_goes_first(tmp_path):
    cache = Cache(tmp_path, 3 * BLOCK)
    fill(cache, tmp_path, 5)
    cache.load(key_of(0), ScannedModule)
    cache.trim()
    assert [path.name for path in stored(tmp_path)] == [key_of(0), key_of(3), key_of(4)]


def test_the_bound_counts_whole_blocks_of_the_disk(tmp_path):
    cache = Cache(tmp_path, 5 * BLOCK)
    fill(cache, tmp_path, 5, SCAN._replace(name="a" * BLOCK))
    cache.trim()
    assert [path.name for path in stored(tmp_path)] == [key_of(3), key_of(4)]


def test_what_a_killed_run_left_is_trimmed_and_a_users_file_is_not(tmp_path, monkeypatch):
    cache = Cache(tmp_path, 0)
    with monkeypatch.context() as killed:
        killed.setattr(Path, "replace", lambda *_: None)
        killed.setattr(Path, "unlink", lambda *_, **__: None)
        cache.save(key_of(0), STORED)
    for name in ("notes.txt", "download.part"):
        (tmp_path / name).touch()
    assert len(stored(tmp_path)) == 3
    cache.trim()
    assert [path.name for path in stored(tmp_path)] == ["download.part", "notes.txt"]


def test_a_run_keeps_the_cache_within_its_bound(check, uncached):
    check()
    room = sum(math.ceil(path.stat().st_size / BLOCK) * BLOCK for path in stored())
    for path in stored():
        path.unlink()
    large = scans.cache_folder() / key_of(0)
    large.touch()
    os.truncate(large, 256 * 1024 * 1024 - room)  # sparse, so it takes no room
    os.utime(large, (0, 0))
    assert (check(), large.exists()) == (uncached, True)
    Path("more.py").touch()
    check()
    assert (large.exists(), len(stored())) == (False, len(MODULES) + 2)
