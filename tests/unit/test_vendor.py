"""`vendor`, on a made-up vLLM whose last release has deleted its sampler."""

import errno
import importlib
import itertools
import os
import sys
import warnings
from pathlib import Path

import pytest

from made_up import files_of, index_of
from vllm_compat import UsageError, prefer_vllm
from vllm_compat._tools.index.storage import store
from vllm_compat._tools.vendor import command as vendoring
from vllm_compat._tools.vendor.stamps import stamped

HEADER = "# SPDX-License-Identifier: Apache-2.0\n"
ALWAYS = {"config.py": "class Config: ...", "sample/__init__.py": ""}
TOOLS = """import math, os
from vllm.config import Config
SCALE = 2
def kept(): return 10
def unrelated(): return os.getpid()
"""
OLD = {
    **ALWAYS,
    "tools.py": f"{HEADER}{TOOLS}def pad(x): return math.floor(x) * _step() + kept()\n"
    "def _step(): return SCALE\n",
    "sample/sampler.py": HEADER
    + """from typing import TYPE_CHECKING
from vllm.config import Config
from vllm.tools import pad
from . import ops
from .ops.scores import score
if TYPE_CHECKING:
    from vllm.runner import Runner
class Sampler:
    def sample(self): return pad(score()), ops.NAME, Config
""",
    "sample/ops/__init__.py": "NAME = 'ops'",
    "sample/ops/scores.py": "def score(): return 3",
    "runner.py": "class Runner: ...",
}
NEW = {**ALWAYS, "tools.py": TOOLS}
VENDOR = ("vendor", "vllm.sample.sampler", "--from", "2.0", "--into", "mine/_vllm")
COPY = Path("mine/_vllm/sample/sampler.py")


@pytest.fixture(autouse=True)
def releases(project, tmp_path_factory, monkeypatch):
    data = tmp_path_factory.mktemp("data")
    for stored in index_of(OLD, OLD, NEW).stored:
        store.write(stored, data / f"{stored.header.release}{store.SUFFIX}")
    monkeypatch.setattr(store, "BUNDLED", data)
    monkeypatch.setattr(vendoring, "checked_sources", lambda *_: files_of(OLD))
    project({"mine/__init__.py": "from vllm.sample.sampler import Sampler\n"})
    monkeypatch.setattr(sys, "meta_path", sys.meta_path.copy())


def written():
    return {path.as_posix(): path.read_bytes() for path in Path("mine/_vllm").rglob("*.py")}


def everything():
    """Hidden files and empty folders too."""
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refusal(command, *arguments):
    before, result = everything(), command(*arguments)
    assert (result.status, everything()) == (2, before)
    return result.err


def test_a_dry_run_lists_what_some_release_lacks(command):
    files = command(*VENDOR, "--dry-run", "--format", "json").json["files"]
    modules = ["vllm.sample.ops", "vllm.sample.ops.scores", "vllm.sample.sampler", "vllm.tools"]
    assert [each["module"] for each in files if each["module"]] == modules
    assert f"Would write {COPY}: vllm.sample.sampler, 10 lines" in command(*VENDOR, "--dry-run").out
    assert written() == {}


@pytest.mark.parametrize("installed", [OLD, NEW], ids=["has it", "lacks it"])
def test_the_advice_leads_to_code_that_runs(command, write_modules, installed):
    [finding] = command("check", "mine", "--format", "json").json["findings"]
    assert finding["remedy"].endswith(f"To keep it: vllm-compat {' '.join(VENDOR)}")
    result = command(*VENDOR)
    assert (result.status, "Only type checkers read it." in result.out) == (0, True)
    assert command("check", "mine", "--fix").status == 0
    assert Path("mine/__init__.py").read_text() == "from mine._vllm.sample.sampler import Sampler\n"

    write_modules(
        {name: data.decode() for name, data in files_of(installed).items()} | {"mine/x.py": ""}
    )
    sampler, config = (
        importlib.import_module("mine").Sampler,
        importlib.import_module("vllm.config"),
    )
    assert sampler().sample() == (16, "ops", config.Config)
    is_own = sampler.__module__ == "vllm.sample.sampler"
    assert is_own == (installed is OLD)
    scores = importlib.import_module("mine._vllm.sample.ops.scores")
    assert (scores is sys.modules.get("vllm.sample.ops.scores")) == is_own


def test_a_copy_says_where_it_came_from_and_an_excerpt_has_only_what_it_needs(command):
    command(*VENDOR)
    assert COPY.read_text().startswith(f"{HEADER}# Copied from vllm/sample/sampler.py of vLLM 2.0")
    excerpt = Path("mine/_vllm/tools.py").read_text()
    assert excerpt.startswith(HEADER)
    assert "import math\nfrom vllm.tools import SCALE\nfrom vllm.tools import kept\n" in excerpt
    assert ("def _step" in excerpt, "unrelated" in excerpt) == (True, False)


def test_a_second_run_changes_nothing_and_an_edited_copy_stays(command):
    command(*VENDOR)
    first = written()
    COPY.write_bytes(first[COPY.as_posix()].replace(b"\n", b"\r\n"))  # as Git may check it out
    command(*VENDOR)
    assert written() == first
    COPY.write_bytes(first[COPY.as_posix()] + b"mine = 1\n")
    assert f"Left {COPY} alone, since it has been edited." in command(*VENDOR).out
    assert COPY.read_bytes().endswith(b"mine = 1\n")


def test_a_later_run_keeps_the_earlier_copies_listed(command):
    command(*VENDOR)
    command("vendor", "vllm.runner", "vllm.tools:_step", *VENDOR[2:])
    listing = Path("mine/_vllm/__init__.py").read_text()
    assert all(each in listing for each in ("vllm.runner", "vllm.sample.sampler", "tools:pad"))
    assert "def pad" in Path("mine/_vllm/tools.py").read_text()


def test_a_copy_in_format_1_is_known_as_unedited(command, project):
    stamp = "# vllm-compat vendor, format 1, sha256 9e26bf369911c45c243c684147b23fc9\n"
    project({COPY: f"{stamp}x = 1\n"})
    files = command(*VENDOR, "--dry-run", "--format", "json").json["files"]
    assert [each["state"] for each in files if each["path"] == str(COPY)] == ["replaced"]
    project({COPY: stamp.replace("format 1", "format 2")})
    assert "format 2. Upgrade vllm-compat." in command(*VENDOR).err


def test_an_import_from_a_copy_is_checked_against_the_original(command, project):
    command(*VENDOR)
    project({"mine/__init__.py": "from mine._vllm.sample.sampler import Other\n"})
    findings = command("check", "mine", "--format", "json").json["findings"]
    assert (findings[0]["message"], findings[0]["releases"]) == (
        "vllm.sample.sampler has no Other.",
        ["1.0", "2.0"],
    )


def test_a_call_that_the_copy_cant_take_is_an_error(command, project):
    command(*VENDOR)
    source = """from mine._vllm.sample.ops.scores import score
score(3)
from mine._vllm.sample.sampler import Sampler
class Mine(Sampler):
    def __init__(self): super().sample(a=1)
"""
    project({"mine/use.py": source})
    findings = command("check", "mine/use.py", "--format", "json").json["findings"]
    assert [(each["line"], each["releases"][-1]) for each in findings] == [(2, "3.0"), (5, "3.0")]


def test_the_suggested_folder_is_in_the_package_wherever_that_is(command, project):
    project({"src/own/__init__.py": "", "src/own/a/b.py": "import vllm.sample.sampler"})
    project({"src/own/a/__init__.py": ""})
    [finding] = command("check", "src/own", "--format", "json").json["findings"]
    assert finding["remedy"].endswith("--into src/own/_vllm")
    assert "There is no folder own" in command(*VENDOR[:-1], "own/_vllm").err


def test_a_copy_that_git_would_ignore_is_told(command, project):
    project({".gitignore": "ops", ".git/HEAD": ""})
    assert "A .gitignore matches mine/_vllm/sample/ops/scores.py" in command(*VENDOR).out


def test_what_no_release_lacks_is_not_copied(command):
    result = command(*VENDOR, "--vllm", "1.0,2.0")
    assert (result.status, "so it isn't copied" in result.out, written()) == (0, True, {})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sampler", *VENDOR[2:]], "Name each module as in an import"),
        (["vllm.typo", *VENDOR[2:]], "vLLM 2.0 has no vllm.typo. No indexed release has it."),
        ([VENDOR[1], "--from", "3.0", *VENDOR[4:]], "It is in 1.0 to 2.0."),
        ([*VENDOR[1:5], "mine/a-b"], "a folder that can be imported"),
        ([*VENDOR[1:5], "mine/class"], "a folder that can be imported"),
        ([*VENDOR[1:5], "mine"], "mine/__init__.py is yours"),
        ([*VENDOR[1:], "--sha256", "abc"], "64 hexadecimal digits"),
    ],
)
def test_misuse_is_named_and_writes_nothing(command, arguments, message):
    result = command("vendor", *arguments)
    assert (result.status, message in result.err) == (2, True)
    assert list(Path().rglob("*.py")) == [Path("mine/__init__.py")]


def test_only_vllms_modules_can_be_preferred():
    with pytest.raises(UsageError, match="not in vLLM"):
        prefer_vllm("mine", "torch.nn")


@pytest.mark.parametrize(
    ("files", "into", "cause"),
    [
        ({"p/__init__.py": "", "p/tools.py": "ANSWER = 42"}, "p", "p/tools.py is yours"),
        ({"p/tools.py": ""}, "p", "p/tools.py is yours"),
        ({"p/own/__init__.py": ""}, "p", "p/own/__init__.py is yours"),
        ({"p/sample/sampler.py": "x = 1"}, "p", "p/sample/sampler.py is yours"),
        ({"p/tools.abi3.so": ""}, "p", "p/tools.abi3.so is yours"),
        ({"p/config.json": "{}"}, "p", "p/config.json is yours"),
        ({"p/__init__.py": "GROUP = 'vllm.sample.sampler'"}, "p", "p/__init__.py is yours"),
        ({"mine/utils.py": ""}, "mine/utils", "would hide mine/utils.py"),
        ({"mine/_C.abi3.so": ""}, "mine/_C", "would hide mine/_C.abi3.so"),
        ({"mine/__init__.py": "def copies(): ..."}, "mine/copies", "the name copies in mine/"),
        ({}, "json", "would hide the module json"),
        ({}, "pytest", "would hide the module pytest"),
    ],
)
@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
def test_a_folder_or_a_name_of_the_projects_is_refused(command, project, files, into, cause, flags):
    project(files)
    assert cause in refusal(command, *VENDOR[:-1], into, *flags)


@pytest.mark.parametrize(
    "files",
    [
        {"mine/_vllm/__init__.py": "\ufeff\r\n"},
        {"mine/_vllm/.gitkeep": "", "mine/_vllm/__pycache__/tools.cpython-311.pyc": ""},
        {"mine/__init__.py": "from . import _vllm"},
        {"mine/__init__.py": "def broken("},
    ],
)
def test_a_folder_that_was_made_ready_is_taken(command, project, files):
    project(files)
    assert (command(*VENDOR).status, COPY.exists()) == (0, True)


def test_a_licence_may_join_the_copies_but_no_module(command, project):
    command(*VENDOR)
    project({"mine/_vllm/LICENSE": "", COPY: "# rewritten whole"})
    assert command(*VENDOR).status == 0
    project({"mine/_vllm/runner.py": "class Own: ..."})
    assert "runner.py is yours" in refusal(command, "vendor", "vllm.runner", *VENDOR[2:])


@pytest.mark.parametrize("link", ["mine/_vllm", "mine/_vllm/sample", "mine/_vllm/tools.py"])
def test_nothing_is_written_through_a_link(command, link):
    Path("elsewhere").mkdir()
    Path(link).parent.mkdir(exist_ok=True)
    Path(link).symlink_to(Path("elsewhere/new.py" if "." in link else "elsewhere").absolute())
    assert f"{link} is a link" in refusal(command, *VENDOR)


@pytest.mark.parametrize("module", ["vllm.runner", "vllm.sample.sampler"])
@pytest.mark.parametrize("saved_as", [lambda data: data, lambda data: data + b"edited = 1\r\n"])
def test_a_folder_holds_one_release(command, module, saved_as):
    command(*VENDOR)
    for path, data in written().items():
        if path != "mine/_vllm/__init__.py" and data:
            Path(path).write_bytes(saved_as(data))
    other = ("vendor", module, "--from", "1.0", "--into")
    assert "holds copies from vLLM 2.0" in refusal(command, *other, "mine/_vllm")
    assert command(*other, "mine/_older").status == 0


def test_an_edited_excerpt_is_not_said_to_have_a_further_name(command):
    command("vendor", "vllm.tools:_step", *VENDOR[2:])
    excerpt = Path("mine/_vllm/tools.py")
    excerpt.write_text(excerpt.read_text() + "edited = 1\n")
    assert "vllm.tools:pad can't be added" in refusal(command, *VENDOR)


def test_an_edited_listing_is_not_left_short(command):
    command(*VENDOR)
    listing = Path("mine/_vllm/__init__.py")
    listing.write_text(listing.read_text() + "edited = 1\n")
    assert "has been edited" in refusal(command, "vendor", "vllm.runner", *VENDOR[2:])


@pytest.mark.parametrize("step", ["mkdir", "fsync", "rename", "replace"])
@pytest.mark.parametrize("earlier", [None, "vllm.tools:_step"])
def test_a_disk_that_fills_at_any_step_leaves_all_as_it_was(command, monkeypatch, step, earlier):
    if earlier:
        command("vendor", earlier, *VENDOR[2:])
    # On Python 3.10, pathlib keeps its own references to the functions of `os`.
    owner = Path if step in ("rename", "replace") else os
    before, real = everything(), getattr(owner, step)
    for failing in itertools.count():
        calls = itertools.count()

        def fill(*arguments, calls=calls, failing=failing):
            if next(calls) == failing:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return real(*arguments)

        monkeypatch.setattr(owner, step, fill)
        result = command(*VENDOR)
        if result.status == 0:
            break
        assert (result.status, everything()) == (2, before)
        assert "Can't write mine/_vllm" in result.err
        assert "No space left on device. Nothing was written." in result.err
    assert failing
    assert len(written()) == 6


def test_an_interruption_takes_the_renames_back(command, monkeypatch):
    command("vendor", "vllm.tools:_step", *VENDOR[2:])
    before, replace = everything(), Path.replace

    def interrupt(source, target):
        if Path(target) == Path("mine/_vllm/__init__.py"):
            monkeypatch.setattr(Path, "replace", replace)
            raise KeyboardInterrupt
        replace(source, target)

    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        command(*VENDOR)
    assert everything() == before


def test_a_read_only_copy_holds_back_every_file(command):
    command("vendor", "vllm.tools:_step", *VENDOR[2:])
    Path("mine/_vllm/tools.py").chmod(0o444)
    assert "tools.py is read-only" in refusal(command, *VENDOR)


def test_a_file_that_appears_meanwhile_holds_back_every_file(command, project, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: project({COPY: "mine = 1"}))
    assert f"{COPY} changed meanwhile" in command(*VENDOR).err
    assert written() == {COPY.as_posix(): b"mine = 1"}


def test_no_copy_is_made_on_a_guessed_range(command, project):
    project({"pyproject.toml": '[project]\nname = "p"\ndependencies = ["vllm>=>2"]\n'})
    assert "guessed range" in refusal(command, *VENDOR)


@pytest.fixture
def warnings_on(write_modules):
    """What a user is told who imports the sampler's copy where this vLLM is installed."""

    def run(installed):
        files = {name: data.decode() for name, data in files_of(installed).items()}
        write_modules(files | {"mine/__init__.py": ""})
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            importlib.import_module("mine._vllm.sample.sampler")
            importlib.import_module("mine._vllm.sample.ops")
        return [str(each.message) for each in caught]

    return run


@pytest.mark.parametrize("copy", ["sample/sampler.py", "sample/ops/scores.py", "tools.py"])
@pytest.mark.parametrize("edit", [lambda text: f"{text}edited = 1\n", lambda text: "edited = 1"])
def test_an_edit_that_does_not_run_is_told_once(command, warnings_on, copy, edit):
    command(*VENDOR)
    path = Path("mine/_vllm", copy)
    path.write_text(edit(path.read_text()))
    [told] = warnings_on(OLD)
    assert f"{path} has been edited, but the edits don't run" in told


def test_an_edit_runs_where_vllm_lacks_the_module(command, warnings_on):
    command(*VENDOR)
    COPY.write_text(COPY.read_text() + "edited = 1\n")
    assert (
        warnings_on({**NEW, "sample/ops/__init__.py": "", "sample/ops/scores.py": "score = 1"})
        == []
    )
    assert sys.modules["mine._vllm.sample.sampler"].edited == 1


def test_an_edit_runs_everywhere_once_its_module_is_not_listed(command, warnings_on):
    command(*VENDOR)
    COPY.write_text(COPY.read_text() + "edited = 1\n")
    listing = Path("mine/_vllm/__init__.py")
    listing.write_text(listing.read_text().replace('"vllm.sample.sampler",', ""))
    assert warnings_on(OLD) == []
    assert sys.modules["mine._vllm.sample.sampler"].edited == 1


@pytest.mark.parametrize(
    "saved_as",
    [
        lambda data: data,
        lambda data: data.rstrip(),
        lambda data: data + b" \n\n",
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: data + b"# vllm-compat: edited only for releases that lack the original\n",
    ],
)
def test_nothing_is_told_of_a_copy_that_may_give_way(command, warnings_on, saved_as):
    command(*VENDOR)
    COPY.write_bytes(saved_as(COPY.read_bytes()))
    assert warnings_on(OLD) == []


def test_nothing_is_told_of_copies_that_vendor_did_not_make(project, warnings_on):
    listing = "import vllm_compat\nvllm_compat.prefer_vllm(__name__, 'vllm.sample.sampler')"
    project({"mine/_vllm/__init__.py": listing, COPY: "x = 1", "mine/_vllm/sample/ops.py": ""})
    assert warnings_on(OLD) == []


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("edit", [b"", b"edited = 1\n"])
def test_a_fix_of_a_copy_is_no_edit_and_hides_none(command, warnings_on, edit, line_end):
    command(*VENDOR)
    unmended = stamped(b"from vllm.sample.ops.scores import score\nclass Sampler: ...\n")
    COPY.write_bytes((unmended + edit).replace(b"\n", line_end))
    command("check", "mine", "--fix")
    assert b"from mine._vllm.sample.ops.scores import score" in COPY.read_bytes()
    assert len(warnings_on(OLD)) == bool(edit)
