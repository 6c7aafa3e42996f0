"""`vendor`, on a made-up vLLM whose last release has deleted its sampler."""

import importlib
import sys
import zipfile
from pathlib import Path

import pytest

from made_up import files_of, index_of
from vllm_compat import UsageError, prefer_vllm
from vllm_compat._tools.index import store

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
def releases(project, cache, tmp_path_factory, monkeypatch):
    data = tmp_path_factory.mktemp("data")
    for stored in index_of(OLD, OLD, NEW).stored:
        store.write(stored, data / f"{stored.header.release}{store.SUFFIX}")
    monkeypatch.setattr(store, "BUNDLED", data)
    cache.with_name("sources").mkdir(parents=True)
    with zipfile.ZipFile(cache.with_name("sources") / "2.0.zip", "w") as archive:
        for name, source in files_of(OLD).items():
            archive.writestr(name, source)
    project({"mine/__init__.py": "from vllm.sample.sampler import Sampler\n"})
    monkeypatch.setattr(sys, "meta_path", sys.meta_path.copy())


def written():
    return {path.as_posix(): path.read_bytes() for path in Path("mine/_vllm").rglob("*.py")}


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
        ([*VENDOR[1:5], "mine"], "is yours, or has been edited"),
    ],
)
def test_misuse_is_named_and_writes_nothing(command, arguments, message):
    result = command("vendor", *arguments)
    assert (result.status, message in result.err) == (2, True)
    assert list(Path().rglob("*.py")) == [Path("mine/__init__.py")]


def test_only_vllms_modules_can_be_preferred():
    with pytest.raises(UsageError, match="not in vLLM"):
        prefer_vllm("mine", "torch.nn")
