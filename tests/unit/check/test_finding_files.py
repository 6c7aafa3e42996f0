"""Which files and settings the checker reads."""

import os

import pytest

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
