"""`matrix --daily`. Its workflow's own steps run here, against a stand-in for vLLM."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from local_runner import Runner
from vllm_compat._tools.base.origin import own_requirement

# As the installed command, but with the made-up release in place of the package's.
COMMAND = """#!{python}
from pathlib import Path
from vllm_compat._tools.index.storage import store
store.BUNDLED = Path({data!r})
from vllm_compat._tools.cli.main import run
if __name__ == "__main__":
    run()
"""
RELEASED = {"vllm/__init__.py": "", "vllm/a.py": "def f(x): ...", "setup.py": "import vllm.gone"}
ODD_FOLDER = "my plugin; touch oops"


class Upstream:
    def __init__(self, folder):
        self.folder, self.url = folder, folder.as_uri()
        folder.mkdir()
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments, text=None):
        command = ["git", "-C", self.folder, "-c", "user.name=a", "-c", "user.email=a@invalid"]
        return subprocess.check_output([*command, *arguments], input=text, text=True).strip()

    def commit(self, subject, files):
        for name, source in files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(source)
        self.git("add", ".")
        self.git("commit", "--quiet", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def idle(self, count):
        commit = "commit refs/heads/main\ncommitter a <a@invalid> 1 +0000\ndata 4\nIdle\n"
        first = f"{commit}from {self.git('rev-parse', 'HEAD')}\n"
        self.git("fast-import", "--quiet", text=first + commit * (count - 1))


@pytest.fixture
def upstream(tmp_path_factory):
    """Its release was cut on a branch, further back than one fetch reaches."""
    repository = Upstream(tmp_path_factory.mktemp("upstream") / "vllm")
    repository.commit("Start", {})
    repository.idle(400)
    repository.commit("Add f", RELEASED)
    repository.git("checkout", "--quiet", "-b", "releases/v1.0")
    repository.commit("Release", {"NOTES": ""})
    repository.git("tag", "-a", "-m", "1.0", "v1.0")
    repository.git("checkout", "--quiet", "main")
    repository.idle(210)
    return repository


@pytest.fixture
def runner(tmp_path, tmp_path_factory, project, small_package_data):
    project({"pyproject.toml": "[tool.vllm-compat]\nvllm = '>=1.0'"})
    project({f"{ODD_FOLDER}/plugin.py": "from vllm.a import f\n\nf(1)\n"})
    programs = tmp_path_factory.mktemp("programs")
    scripts = {
        "vllm-compat": COMMAND.format(python=sys.executable, data=str(small_package_data)),
        "pip": '#!/bin/sh\necho "pip got $# words: $*"\n',
    }
    for name, script in scripts.items():
        (programs / name).write_text(script)
        (programs / name).chmod(0o755)
    return Runner(tmp_path_factory.mktemp("runs"), tmp_path, programs)


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def test_a_break_is_reported_with_its_commit_until_it_is_mended(command, runner, upstream, project):
    workflow = command("matrix", "--daily").out
    culprit = upstream.commit("Give f a second parameter (#12)", {"vllm/a.py": "def f(x, y): ..."})
    first = runner.run(workflow, UPSTREAM=upstream.url)
    assert f"pip got 2 words: install {own_requirement()}" in first.log
    assert not first.is_green and first.restored is None
    assert culprit[:10] in first.summary and "/pull/12" in first.summary, first.log
    assert "setup.py" not in first.summary
    assert files_in(first.folder / "workspace") == files_in(runner.repository)
    fetched = ["git", "-C", first.folder / "temp/vllm", "rev-list", "--count", "HEAD"]
    assert int(subprocess.check_output(fetched)) < int(upstream.git("rev-list", "--count", "HEAD"))

    upstream.commit("Add g", {"vllm/b.py": "def g(): ..."})
    second = runner.run(workflow, UPSTREAM=upstream.url)
    assert not second.is_green
    assert culprit[:10] in second.summary and "Add g" not in second.summary
    assert list(runner.cache) == [second.restored, "vllm-main-2-1"]
    kept, grown = map(files_in, runner.cache.values())
    assert kept and kept < grown

    project({f"{ODD_FOLDER}/plugin.py": "import vllm.a\n"})
    third = runner.run(workflow, UPSTREAM=upstream.url)
    assert third.is_green and third.restored == "vllm-main-2-1", third.log
    assert third.summary and culprit[:10] not in third.summary


def test_the_base_may_be_a_commit_and_a_path_stays_text(command, runner, upstream):
    base = upstream.commit("Add g", {"vllm/b.py": "def g(): ..."})
    culprit = upstream.commit("Remove f", {"vllm/a.py": ""})
    workflow = command("matrix", "--daily", ODD_FOLDER, "--since", base).out
    run = runner.run(workflow, UPSTREAM=upstream.url)
    assert not run.is_green and culprit[:10] in run.summary, run.log
    assert not (run.folder / "workspace/oops").exists()


def test_a_check_that_cant_finish_fails_the_job_and_says_so(command, runner, upstream, project):
    workflow = command("matrix", "--daily").out
    project({"pyproject.toml": "[tool.vllm-compat]\nno-such-key = 1"})
    run = runner.run(workflow, UPSTREAM=upstream.url)
    assert not run.is_green and "couldn't finish" in run.summary and "no-such-key" in run.log


def job_of(result):
    return yaml.safe_load(result.out)["jobs"]["check"]


def test_the_job_may_only_read_and_no_expression_reaches_a_shell(command, project):
    result = command("matrix", "--daily")
    assert yaml.safe_load(result.out)["permissions"] == {"contents": "read"}
    checkout, *steps = job_of(result)["steps"]
    assert checkout["with"] == {"persist-credentials": False}
    assert not any("${{" in step.get("run", "") for step in steps)


def test_the_base_is_the_newest_release_of_the_projects_range(command, project, monkeypatch):
    def since(*arguments):
        return job_of(command("matrix", "--daily", *arguments))["env"]["SINCE"]

    project({".git/HEAD": "", "sub/pyproject.toml": "[tool.vllm-compat]\nvllm = '>=0.11,<0.20'"})
    assert since("sub") == "0.19.1"
    assert since("sub", "--vllm", "0.11.0,0.16.0") == "0.16.0"
    assert since("sub", "--since", "v0.18.0") == "0.18.0"
    assert since("--since", "1" * 40) == "1" * 40
    monkeypatch.chdir("sub")
    assert " -- sub >>" in command("matrix", "--daily").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--since", "0.19.1"], "--since goes with --daily"),
        (["--daily", "--since", "abc1234"], "all 40 digits"),
        (["--daily", "--since", "main"], "a commit's whole hash, or a release"),
        (["--daily", "--format", "tox"], "only the format github"),
        (["--daily", "--extra", "tests"], "takes no"),
        (["--daily", "absent"], "doesn't exist"),
        (["--daily", ".."], "is outside"),
        (["--daily", "${{ github.token }}"], "can't hold"),
        (["--daily", "two\nlines"], "can't hold"),
    ],
)
def test_misuse(command, project, arguments, cause):
    for name in ("${{ github.token }}", "two\nlines"):
        Path(name).mkdir()
    result = command("matrix", *arguments)
    assert result.status == 2 and cause in result.err and not result.out
