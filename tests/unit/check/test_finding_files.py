"""Which files and settings the checker reads."""

import os
import subprocess
from pathlib import Path

import pytest

from vllm_compat._tools.project.files import find_files, module_of
from vllm_compat._tools.project.ignores import from_settings

BROKEN = "import vllm.gone\n"


@pytest.fixture
def found(command, write_modules, monkeypatch, small_package_data):
    def check(files, *paths):
        monkeypatch.chdir(write_modules(files))
        findings = command("check", *paths, "--format", "json").json["findings"]
        return [(each["path"], each["code"]) for each in findings]

    return check


def test_a_gitignore_above_counts_up_to_the_repository(found):
    files = dict.fromkeys(["repo/src/a.py", "repo/src/b.py", "repo/src/gen.py"], BROKEN)
    ignores = {".gitignore": "a.py", "repo/.git/HEAD": "", "repo/.gitignore": "gen.py"}
    assert found({**files, **ignores}, "repo/src") == [
        ("repo/src/a.py", "missing-module"),
        ("repo/src/b.py", "missing-module"),
    ]


def test_an_ignored_folder_is_checked_if_it_is_named(found):
    files = {".git/HEAD": "", ".gitignore": "build/", "build/a.py": BROKEN}
    assert found(files, "build") == [("build/a.py", "missing-module")]


def test_settings_outside_the_repository_are_not_read(found):
    files = {"pyproject.toml": "[tool.vllm-compat]\nignore = ['missing-module']"}
    assert found({**files, "repo/a.py": BROKEN}, "repo") == []
    assert found({"repo/.git/HEAD": ""}, "repo") == [("repo/a.py", "missing-module")]


def test_files_of_one_name_are_all_checked(found):
    names = ["a/conftest.py", "b/conftest.py", "c/vllm.py"]
    assert found(dict.fromkeys(names, BROKEN), ".") == [(name, "missing-module") for name in names]


def test_a_project_inside_a_package_is_no_part_of_it(found):
    files = {
        "outer/__init__.py": "",
        "outer/project/pyproject.toml": "",
        "outer/project/backend/__init__.py": "from backend.names import utils\nutils.gone",
        "outer/project/backend/names.py": "from vllm import a as utils",
    }
    expected = [("outer/project/backend/__init__.py", "missing-name")]
    assert found(files, "outer/project") == expected


def test_other_peoples_code_is_skipped(found):
    folders = ["vllm", "node_modules", "lib/site-packages", "conda", "own/vllm"]
    files = {f"{folder}/a.py": BROKEN for folder in folders}
    marks = {"vllm/envs.py": "", "conda/conda-meta/history": ""}
    assert found({**files, **marks}, ".") == [("own/vllm/a.py", "missing-module")]


def test_what_is_no_source_file_is_reported(found, tmp_path):
    os.symlink("nowhere", tmp_path / "dangling.py")
    os.mkfifo(tmp_path / "pipe.py")
    assert found({"zero.py": "x = 1\0"}, ".") == [
        (name, "unreadable-file") for name in ("dangling.py", "pipe.py", "zero.py")
    ]


def git(*arguments):
    subprocess.run(["git", *arguments], check=True, capture_output=True)


def modules_in(*paths):
    sources = find_files(list(map(Path, paths)), from_settings(Path.cwd(), [], "")).sources
    return {each.path.as_posix(): each.module for each in sources if each.is_reported}


def test_git_says_what_is_ignored(project, tmp_path, monkeypatch):
    names = ["core/tracked.py", "core/untracked.py", "build/a.py", "mine.py", "né w.py"]
    project({**dict.fromkeys(names, ""), ".gitignore": "core\nbuild/\n", ".own": "mine.py"})
    git("init")
    git("add", "--force", "core/tracked.py")
    git("config", "core.excludesFile", str(tmp_path / ".own"))
    git("config", "core.fsmonitor", "touch ran")
    monkeypatch.setenv("GIT_INDEX_FILE", "that of another repository's hook")
    assert sorted(modules_in(".")) == ["core/tracked.py", "né w.py"]
    assert list(modules_in("core")) == ["core/tracked.py"]
    assert list(modules_in("build")) == ["build/a.py"]
    assert not Path("ran").exists()

    monkeypatch.setenv("PATH", "")
    assert sorted(modules_in(".")) == ["mine.py", "né w.py"]


def test_a_nested_repository_is_entered_only_if_it_is_named(command, project):
    code = "from vllm.utils import get_ip\n"
    project({"p/a.py": "", "third/x/.git": "gitdir: elsewhere", "third/x/lib/w.py": code})
    os.symlink("../third/x/lib", "p/linked")
    os.symlink("../third/x/lib/w.py", "p/w.py")
    git("init")
    result = command("check", ".", "--fix")
    assert (result.status, Path("third/x/lib/w.py").read_text()) == (0, code)
    assert "third/x" in result.out
    assert "such as third/x, name it" in command("check", "third").err
    assert command("check", "third/x").status == 1


@pytest.mark.parametrize(
    ("files", "module"),
    [
        ({"a/b/w.py": "", "main.py": "from a.b import w"}, "a.b.w"),
        ({"a/w.py": "", "a/b/c.py": "from ..w import x"}, "a.w"),
        ({"lib/a/b/w.py": "from . import c", "lib/a/d.py": "", "e.py": "import a.d"}, "a.b.w"),
        ({"a/w.py": "import helper", "a/helper.py": "", "a/b/c.py": "from . import d"}, "w"),
        ({"a/w.py": "import b, c", "a/b.py": "", "a/c.py": "import a.b"}, "w"),
        ({"a/b/w.py": "", "a/c/d.py": "from . import e"}, "w"),
        ({"a/b/w.py": "", "a/c/d.py": "from ..b import w"}, "a.b.w"),
        ({"a/b/w.py": "", "a/c/d.py": "SOURCE = 'from ..b import w'"}, "w"),
        ({"utils/w.py": "import utils\nfrom utils import seed"}, "w"),
        ({"src/__init__.py": "", "src/p/__init__.py": "", "src/p/w.py": "import p.w"}, "p.w"),
        ({"src/__init__.py": "", "src/p/__init__.py": "", "src/p/w.py": "import src.p"}, "src.p.w"),
        ({"lib/w.py": "", "setup.py": "setup(package_dir={'a.b': 'lib'})"}, "a.b.w"),
        ({"lib/a/w.py": "from . import b", "setup.cfg": "[options]\npackage_dir = =lib"}, "a.w"),
    ],
)
def test_a_file_has_the_name_by_which_it_is_imported(project, files, module):
    project({"pyproject.toml": "", **files})
    [path] = [each for each in files if each.endswith("w.py")]
    assert modules_in(".")[path] == modules_in(path)[path] == module


def test_a_new_folder_has_its_name_in_a_package(project):
    project({"pyproject.toml": "", "p/__init__.py": ""})
    assert [module_of(Path(each)) for each in ("p/new", "p/a/new", "new")] == [
        "p.new",
        "p.a.new",
        "new",
    ]
