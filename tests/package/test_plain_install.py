"""Without the extra `download`: what comes along, what works, and what the rest says."""

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
IN_EVERY_VLLM = {"packaging", "rich", "markdown-it-py", "mdurl", "pygments"}
ADDED = {"pathspec", "platformdirs", "poetry-core", "wrapt"}
DELETED = "vllm.v1.sample.ops.bad_words"
VENDOR = ("vendor", DELETED, "--from", "0.11.0", "--into", "copies")
DOWNLOADS = [("index", "add", "9.9.9"), ("diff", "0.11.0", "0.12.0", "cdiv", "--source"), VENDOR]
VLLM = {"vllm/__init__.py": "", f"{DELETED.replace('.', '/')}.py": "def made_up(): ...\n"}


class Installed:
    def __init__(self, folder, *source, by_pip=False):
        self.python = folder / "bin/python"
        seed = ["--seed"] if by_pip else []
        subprocess.run(["uv", "venv", "-q", *seed, "-p", sys.executable, folder], check=True)
        pip = [self.python, "-m", "pip", "install"]
        installer = pip if by_pip else ["uv", "pip", "install", "-p", self.python]
        subprocess.run([*installer, "-q", *source], check=True)

    def run(self, *arguments, status=0, **variables):
        command = [self.python.with_name("vllm-compat"), *arguments]
        environment = {**os.environ, "XDG_CACHE_HOME": os.path.abspath("cache"), **variables}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def distributions(self):
        listing = ["uv", "pip", "list", "-p", self.python, "--format", "json"]
        return {each["name"] for each in json.loads(subprocess.check_output(listing))}

    def follow_the_advice(self):
        command = self.run(*VENDOR, status=2).stderr.partition("Install it with: ")[2]
        subprocess.run(shlex.split(command), check=True)


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.fixture(scope="module")
def plain(tmp_path_factory, wheel):
    return Installed(tmp_path_factory.mktemp("plain"), wheel)


def write_vllm_wheel(folder):
    path = folder / "vllm-0.11.0-py3-none-any.whl"
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("vllm-0.11.0.dist-info/METADATA", "Name: vllm\nVersion: 0.11.0")
        for name, text in VLLM.items():
            archive.writestr(name, text)
    return path


def test_these_distributions_come_along_and_no_other(plain):
    """tests/vllm/test_footprint.py holds the first group against real releases."""
    for_old_pythons = {"tomli"} if sys.version_info < (3, 11) else set()
    assert plain.distributions() == {"vllm-compat", *IN_EVERY_VLLM, *ADDED, *for_old_pythons}


def test_check_reads_a_project_and_mends_it(plain):
    Path("pyproject.toml").write_text('[tool.poetry.dependencies]\nvllm = "~0.12"\n')
    Path(".gitignore").write_text("built.py\n")
    Path("built.py").write_text("import vllm.never_was\n")
    Path("mine.py").write_text("from vllm.utils import cdiv\n")
    report = json.loads(plain.run("check", ".", "--format", "json", status=1).stdout)
    assert (report["releases"], report["files"]) == (["0.12.0"], 1)
    plain.run("check", ".", "--fix")
    assert "vllm.utils import" not in Path("mine.py").read_text()


@pytest.mark.parametrize(
    ("line", "status", "shown"),
    [
        ("history cdiv", 0, "vllm.utils.math_utils:cdiv"),
        ("diff 0.11.0 0.12.0 vllm.utils", 0, "vllm.utils.math_utils:cdiv"),
        ("doctor", 1, "vLLM is not installed."),
        ("shims", 0, "CompilationTimes"),
        ("matrix --verify --vllm 0.11.0", 0, "vllm-0.11.0"),
        ("verify --list", 0, "basic"),
        ("index list", 0, "0.11.0"),
        ("index add 0.11.0", 0, "comes with this package"),
    ],
)
def test_a_command_that_needs_no_network_works(plain, line, status, shown):
    assert shown in plain.run(*line.split(), status=status).stdout


def test_a_local_wheel_or_tree_is_read(plain, tmp_path):
    path = write_vllm_wheel(tmp_path)
    assert "Added vLLM 0.11.0+local" in plain.run("index", "add", path).stdout
    shutil.unpack_archive(path, "tree", "zip")
    assert DELETED in plain.run("history", "made_up", "--vllm-source", "tree").stdout


@pytest.mark.parametrize("arguments", DOWNLOADS, ids=lambda each: each[0])
def test_a_download_names_the_extra_in_one_line(plain, arguments):
    done = plain.run(*arguments, status=2)
    [line] = done.stderr.splitlines()
    assert "needs vllm-compat[download]" in line
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("origin", "by_pip"),
    [("wheel", True), ("gone", True), ("gone", False), ("git", False), ("editable", False)],
)
def test_that_lines_command_works_and_what_it_keeps_serves_a_plain_install(
    plain, tmp_path, wheel, git_url, origin, by_pip
):
    copy = Path(shutil.copy(wheel, tmp_path))
    source = {"editable": ["-e", ROOT], "git": [git_url]}.get(origin, [copy])
    installed = Installed(tmp_path / "an environment", *source, by_pip=by_pip)
    if origin == "gone":
        copy.unlink()
    installed.follow_the_advice()

    path = write_vllm_wheel(tmp_path / "simple/vllm")
    link = f"{path.name}#sha256={hashlib.sha256(path.read_bytes()).hexdigest()}"
    path.with_name("index.html").write_text(f'<a href="{link}">{path.name}</a>')
    installed.run(*VENDOR, "--dry-run", UV_DEFAULT_INDEX=str(tmp_path / "simple"))
    plain.run(*VENDOR)
    assert "def made_up" in Path("copies/v1/sample/ops/bad_words.py").read_text()
